package io.millrace.redis.format;

import static io.millrace.model.problem.Fix.action;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import io.millrace.model.problem.RowData;
import java.util.Arrays;

/** The fields of the hash in which an entity notes the look-ups that several rows want. Each names a place. */
public final class KeyConflict {
    /** Names the format. */
    public static final String TOPIC = "1";

    private static final int PLACE_START = (TOPIC + ":").getBytes(UTF_8).length;
    private static final String REMEDY =
            "Make the values unique and keep a unique index on them, or put the row's key in the output.";

    /** The error of a clash that is noted as {@link #untrackedPlace}. */
    public static final Problem UNTRACKED = new Problem(
            Problem.Code.SOURCE_TABLE,
            "The last copy found rows that share a look-up, or very many rows have come to share one since."
                    + " It can lead to only one of them. Changes keep flowing.",
            Fix.of(
                    REMEDY + " Verify names the look-ups. This clears with the next copy, which follows by itself"
                            + " some time after rows have changed. To have it at once, {}.",
                    action(Action.REDO)));

    private KeyConflict() {}

    /** Stands for the place of a clash that is not tracked: one that a copy met, or one of too many rows. */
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
            // No change of a row would remove such a field, but the copy that follows this error does.
            return UNTRACKED;
        }
        return new Problem(
                Problem.Code.SOURCE_TABLE,
                "Several rows share the look-up " + RowData.mark(Refusal.quote(place.describe()))
                        + ". It stays with the row that had it first, and changes keep flowing.",
                REMEDY + " This clears by itself once only one row has the look-up.");
    }
}
