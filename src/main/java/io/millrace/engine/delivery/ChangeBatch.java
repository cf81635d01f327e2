package io.millrace.engine.delivery;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import java.util.List;

/**
 * The changes from the journal that go to Redis in one batch.
 *
 * @param end the position that the lane has reached once the changes are delivered
 */
record ChangeBatch(List<Change> changes, Position end) {
    /** The size limit of a batch. A transaction of up to this many bytes is not split for its size. */
    static final int MAX_BYTES = 4 << 20;

    /**
     * Forms a batch of as many whole transactions as fit. A transaction is split only if it does not fit a batch alone.
     * A transaction whose end is not in the journal yet is left for a later batch.
     *
     * @param pending the changes in {@code (start, through]}
     * @param mustEnd whether {@code through} must be reached now, even inside a transaction
     */
    static ChangeBatch of(List<Change> pending, Position start, Position through, boolean mustEnd, long maxChanges) {
        int wholeCount = 0;
        long bytes = 0;
        for (int i = 0; i < pending.size(); i++) {
            Change change = pending.get(i);
            if (i > 0
                    && pending.get(i - 1).position().commit()
                            != change.position().commit()) {
                wholeCount = i;
            }
            bytes += change.byteSize();
            if (i > 0 && (i >= maxChanges || bytes > MAX_BYTES)) {
                return wholeCount > 0 ? before(pending, wholeCount) : partial(pending, i);
            }
        }
        if (pending.isEmpty() || through.isBetweenTransactions()) {
            return new ChangeBatch(pending, through);
        }
        if (wholeCount > 0) {
            return before(pending, wholeCount);
        }
        return mustEnd ? new ChangeBatch(pending, through) : new ChangeBatch(List.of(), start);
    }

    /** Returns the batch that ends just before the transaction which starts at {@code index}. */
    private static ChangeBatch before(List<Change> pending, int index) {
        Position next = pending.get(index).position();
        return new ChangeBatch(pending.subList(0, index), new Position(next.history(), next.commit(), 0));
    }

    private static ChangeBatch partial(List<Change> pending, int count) {
        return new ChangeBatch(pending.subList(0, count), pending.get(count - 1).position());
    }
}
