package io.millrace.target.layout;

import io.millrace.change.Change;
import io.millrace.change.Row;
import io.millrace.change.RowShape;
import io.millrace.target.Destination;
import io.millrace.target.Encoder;
import io.millrace.target.Residue;
import java.time.Clock;

/** Picks an entity's encoder. */
public final class Encoders {
    private Encoders() {}

    /** @param mayRemoveFields whether the account has {@code HDEL} */
    public static Encoder of(
            Destination destination, RowShape shape, Residue residue, boolean mayRemoveFields, Clock clock) {
        return destination.appends()
                ? new StreamEncoder(destination, shape, clock)
                : new HashEncoder(destination, shape, residue, mayRemoveFields);
    }

    /** A row with the old key of an update that moves it. The log may leave out the key columns that stayed. */
    static Row oldKey(Change update, RowShape shape) {
        Row before = update.before();
        return shape.keys().stream().anyMatch(key -> before.isUnchanged(key.cell()))
                ? before.filledFrom(update.after())
                : before;
    }
}
