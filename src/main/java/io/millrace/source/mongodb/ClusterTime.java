package io.millrace.source.mongodb;

import io.millrace.model.change.Position;
import io.millrace.model.change.Transaction;
import org.bson.BsonTimestamp;

/** A cluster time is a second and a counter within it, as one number. The changes of a transaction share one. */
final class ClusterTime {
    /** The server refuses a time of zero. */
    private static final BsonTimestamp EARLIEST = new BsonTimestamp(1, 1);

    private ClusterTime() {}

    /** The position just after every event up to and including that time. */
    static Position past(int history, long time) {
        return new Position(history, time + 1, 0);
    }

    static Transaction transaction(long time, long commitMillis) {
        return new Transaction(Long.toUnsignedString(time), commitMillis);
    }

    static BsonTimestamp of(Transaction transaction) {
        return transaction.equals(Transaction.NONE)
                ? EARLIEST
                : new BsonTimestamp(Long.parseUnsignedLong(transaction.id()));
    }
}
