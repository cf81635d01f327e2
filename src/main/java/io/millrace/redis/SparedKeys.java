package io.millrace.redis;

import io.millrace.model.problem.RowData;
import java.util.Locale;

/**
 * Counts the keys that a sweep left alone, although their names fit the entity and no row has them. Their values lack
 * the columns that the name is made of, so another program may have written them.
 *
 * @param example the first such key; empty if there is none
 */
public record SparedKeys(long count, String example) {
    public static final SparedKeys NONE = new SparedKeys(0, "");

    public SparedKeys plus(SparedKeys more) {
        return new SparedKeys(count + more.count, count > 0 ? example : more.example);
    }

    /** Returns the warning for the user, which makes sense only if the count is above zero. */
    public String explanation() {
        return String.format(
                Locale.ROOT,
                "Keys without a row were left alone (%,d, such as %s): their values lack the columns that their names are"
                        + " made of, so another program may have written them. Delete them if they are stale.",
                count,
                RowData.mark(example));
    }
}
