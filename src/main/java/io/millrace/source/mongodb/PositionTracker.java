package io.millrace.source.mongodb;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the events of one change stream, and finds where its transactions end. No event says that it is the last of
 * its transaction: that shows only when an event of a later cluster time follows, or when the stream is caught up.
 *
 * <p>The tracker therefore holds the latest change back until it knows what follows. Otherwise the position of a steady
 * trickle of changes would never lie between two transactions, and delivery would wait for the end of one.
 */
final class PositionTracker {
    private final int history;
    private Position read;
    private Position position;
    private @Nullable Change held;

    /** @param start where the stream was opened, which is between transactions */
    PositionTracker(Position start) {
        history = start.history();
        read = start;
        position = start;
    }

    /** Every change up to this position has been released. */
    Position position() {
        return position;
    }

    /** Where a new stream must start to go on from here: just before the transaction that is being read. */
    Position betweenTransactions() {
        return new Position(history, read.commit(), 0);
    }

    /** Counts the next event, wanted or not, and returns its position. Call one of the two methods below next. */
    Position count(long clusterTime) {
        read = new Position(history, clusterTime, clusterTime == read.commit() ? read.ordinal() + 1 : 1);
        return read;
    }

    /**
     * Takes the change of the event that was just counted, or null if that event is not wanted.
     *
     * @return the change that was held before, if this event releases it
     */
    @Nullable
    Change hold(@Nullable Change change) {
        if (read.ordinal() == 1) {
            position = betweenTransactions();
        } else if (change == null) {
            return null;
        } else if (held != null) {
            position = held.position();
        }
        Change released = held;
        held = change;
        return released;
    }

    /** Notes that the stream has no further event up to that cluster time, and returns the change that was held. */
    @Nullable
    Change caughtUpTo(long clusterTime) {
        if (clusterTime < read.commit()) {
            return null;
        }
        read = ClusterTime.past(history, clusterTime);
        position = read;
        Change released = held;
        held = null;
        return released;
    }
}
