package io.millrace.redis;

import io.millrace.model.problem.RowData;
import java.util.Locale;

/**
 * The keys that a sweep left alone although their names fit the entity and no row has them. Their values do not hold the
 * columns that the name is made of, so they may be the application's own.
 *
 * @param example the first of them; empty if there is none
 */
public record SparedKeys(long count, String example) {
    public static final SparedKeys NONE = new SparedKeys(0, "");

    public SparedKeys plus(SparedKeys more) {
        return new SparedKeys(count + more.count, count > 0 ? example : more.example);
    }

    /** Tells a user of them, if there are any. */
    public String explanation() {
        return String.format(
                Locale.ROOT,
                "Keys without a row were left alone (%,d, such as %s): their values lack the columns that their names are"
                        + " made of, so another program may have written them. Delete them if they are stale.",
                count,
                RowData.mark(example));
    }
}
