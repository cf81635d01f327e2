package io.millrace.source.mongodb;

import io.millrace.change.Position;
import io.millrace.change.Transaction;
import org.bson.BsonTimestamp;

/** A cluster time is a second and a count within it, as one number. All the changes of a transaction share one. */
final class ClusterTime {
    private ClusterTime() {}

    /** Where a reader stands that has everything up to and including that time. */
    static Position past(int history, long time) {
        return new Position(history, time + 1, 0);
    }

    static Transaction transaction(long time, long commitMillis) {
        return new Transaction(Long.toUnsignedString(time), commitMillis);
    }

    static BsonTimestamp of(Transaction transaction) {
        return new BsonTimestamp(Long.parseUnsignedLong(transaction.id()));
    }
}
