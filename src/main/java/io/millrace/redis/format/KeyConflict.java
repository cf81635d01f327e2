package io.millrace.redis.format;

import static io.millrace.model.problem.Fix.action;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import io.millrace.model.problem.RowData;
import java.util.Arrays;

/**
 * Explains key conflicts, in which several rows want the same look-up. A part records each conflict as a hash field
 * that names the place.
 */
public final class KeyConflict {
    /** The version of the format, with which each field starts. */
    public static final String TOPIC = "1";

    private static final int PLACE_START = (TOPIC + ":").getBytes(UTF_8).length;
    private static final String REMEDY =
            "Make the values unique and keep a unique index on them, or put the row's key in the output.";

    /** The problem for a conflict that is recorded under {@link #untrackedPlace}. */
    public static final Problem UNTRACKED = new Problem(
            Problem.Code.SOURCE_TABLE,
            "The last copy found rows that share a look-up, or very many rows have come to share one since."
                    + " It can lead to only one of them. Changes keep flowing.",
            Fix.of(
                    REMEDY + " Verify names the look-ups. This clears with the next copy, which follows by itself"
                            + " some time after rows have changed. To have it at once, {}.",
                    action(Action.REDO)));

    private KeyConflict() {}

    /**
     * Returns the placeholder for a conflict that is not tracked, because a copy found it or too many rows are in it.
     */
    public static byte[] untrackedPlace() {
        return new byte[0];
    }

    public static Problem problem(byte[] field) {
        if (field.length <= PLACE_START) {
            return UNTRACKED;
        }
        Place place;
        try {
            place = Place.parse(Arrays.copyOfRange(field, PLACE_START, field.length));
        } catch (IllegalArgumentException damaged) {
            // No change of a row would remove a damaged field, but the copy that follows this problem does.
            return UNTRACKED;
        }
        return new Problem(
                Problem.Code.SOURCE_TABLE,
                "Several rows share the look-up " + RowData.mark(Refusal.quote(place.describe()))
                        + ". It stays with the row that had it first, and changes keep flowing.",
                REMEDY + " This clears by itself once only one row has the look-up.");
    }
}
