package io.millrace.source.mongodb;

import io.millrace.change.Position;

/** Numbers the events of a change stream, and tells when a transaction is over, which no event says. */
final class Progress {
    private final Position start;
    private Position position;

    /** @param start between transactions */
    Progress(Position start) {
        this.start = start;
        position = start;
    }

    Position position() {
        return position;
    }

    /** Where a stream must start to go on from here. */
    Position betweenTransactions() {
        return new Position(start.history(), position.commit(), 0);
    }

    Position event(long time) {
        position = new Position(start.history(), time, time == position.commit() ? position.ordinal() + 1 : 1);
        return position;
    }

    /** The stream has run dry, and its resume token has that time. */
    void dryAt(long time) {
        // A new stream names its starting time before it has looked at the oplog.
        if (time > start.commit() || position.isAfter(start)) {
            position = Position.later(position, ClusterTime.past(start.history(), time));
        }
    }
}
