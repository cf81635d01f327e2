package io.millrace.model.status;

import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What Redis has at one of a row's places, beside what it should have.
 *
 * @param place a key, and for a member of one the member after a space; for a stream, its key and the entry's id
 * @param type such as {@code hash}, {@code zset} or {@code stream}
 */
@Schema(name = "Holding")
public record StoredValue(String place, String type, Verdict verdict, List<Value> values) {
    public enum Verdict {
        SAME,
        DIFFERENT,
        MISSING,
        /** Redis has it, although the source has no such row or the filter drops it. */
        LEFT_OVER,
        /** Redis does not have it, and should not. */
        ABSENT,
        /** The key is of another type. */
        WRONG_TYPE,
        /** The row's newest entry in a stream. It tells of one change, and is not compared. */
        NEWEST_ENTRY,
        /** The stream's newest entries are of other rows. */
        NO_RECENT_ENTRY
    }

    /** A side that lacks the value has null. */
    public record Value(
            String name,
            @Nullable String expected,
            @Nullable String actual,
            boolean differs) {}
}
