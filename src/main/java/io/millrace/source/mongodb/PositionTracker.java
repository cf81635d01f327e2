package io.millrace.source.mongodb;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the events of a change stream, and tells when a transaction is over, which no event says. It holds the latest
 * change back until something follows. Otherwise a steady trickle would never be seen between two transactions, and delivery
 * would wait.
 */
final class PositionTracker {
    private final Position start;
    private Position read;
    private Position position;
    private @Nullable Change held;

    /** @param start between transactions */
    PositionTracker(Position start) {
        this.start = start;
        read = start;
        position = start;
    }

    /** Every change up to here has been handed on. */
    Position position() {
        return position;
    }

    /** Where a stream must start to go on from here. */
    Position betweenTransactions() {
        return new Position(start.history(), read.commit(), 0);
    }

    /** Counts an event, wanted or not, and returns its position. */
    Position event(long time, Consumer<Change> changes) {
        read = new Position(start.history(), time, time == read.commit() ? read.ordinal() + 1 : 1);
        if (read.ordinal() == 1) {
            release(changes);
            position = betweenTransactions();
        }
        return read;
    }

    /** Takes the change of the last event. */
    void hold(Change change, Consumer<Change> changes) {
        release(changes);
        held = change;
    }

    /** The stream has run dry, and its resume token has that time. */
    void dryAt(long time, Consumer<Change> changes) {
        // A new stream names its starting time before it has looked at the oplog.
        if (time >= read.commit() && (time > start.commit() || read.isAfter(start))) {
            release(changes);
            read = ClusterTime.past(start.history(), time);
            position = read;
        }
    }

    private void release(Consumer<Change> changes) {
        if (held != null) {
            changes.accept(held);
            position = held.position();
            held = null;
        }
    }
}
