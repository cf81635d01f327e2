package io.millrace.engine.delivery;

import io.millrace.journal.JournalEntry;
import io.millrace.journal.JournalReader;
import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A lane's position in the journal. {@link #peek} forms the next batch, and {@link #passTo} moves past what was sent.
 */
final class JournalCursor implements AutoCloseable {
    private final JournalReader reader;
    private final List<Change> pending = new ArrayList<>();
    private long pendingBytes;
    private Position position;
    /** The position up to which the journal has been read into {@link #pending}. */
    private Position through;

    private JournalEntry.@Nullable Gap gap;

    JournalCursor(JournalReader reader) {
        this.reader = reader;
        position = reader.position();
        through = position;
    }

    Position position() {
        return position;
    }

    /** Returns an upper bound for the size of the next batch, in bytes. */
    long bytesAhead() {
        return Math.max(ChangeBatch.MAX_BYTES, pending.isEmpty() ? reader.nextBytes() : pendingBytes);
    }

    /**
     * Returns the next batch without moving the cursor.
     *
     * @param limit the position that the batch must not pass; null for the head of the journal
     */
    ChangeBatch peek(long maxChanges, @Nullable Position limit) {
        boolean heldBack = fill(maxChanges, limit);
        if (limit == null || limit.isAfter(through)) {
            return ChangeBatch.of(pending, position, through, heldBack || gap != null, maxChanges);
        }
        return ChangeBatch.of(pending.subList(0, countUpTo(limit)), position, limit, true, maxChanges);
    }

    /** Reads ahead in the journal. Returns whether it left a frame unread because of the batch's size limit. */
    private boolean fill(long maxChanges, @Nullable Position limit) {
        while (gap == null && pending.size() <= maxChanges && (limit == null || limit.isAfter(through))) {
            int nextBytes = reader.nextBytes();
            if (!pending.isEmpty()
                    && nextBytes > 0
                    && (pendingBytes > ChangeBatch.MAX_BYTES || nextBytes > ChangeBatch.MAX_BYTES)) {
                return true;
            }
            JournalEntry read = nextBytes < 0 ? null : reader.next();
            if (read instanceof JournalEntry.Changes frame) {
                for (Change change : frame.changes()) {
                    pending.add(change);
                    pendingBytes += change.byteSize();
                }
                through = reader.position();
            } else if (read instanceof JournalEntry.Gap found) {
                gap = found;
            } else {
                break;
            }
        }
        return false;
    }

    /** Moves the cursor to the end of a batch that has been encoded. */
    void passTo(Position end) {
        List<Change> passed = pending.subList(0, countUpTo(end));
        for (Change change : passed) {
            pendingBytes -= change.byteSize();
        }
        passed.clear();
        position = end;
    }

    /** Returns the gap in the journal if the cursor has reached one, or else null. */
    JournalEntry.@Nullable Gap gap() {
        return position.equals(through) ? gap : null;
    }

    private int countUpTo(Position end) {
        int count = pending.size();
        while (count > 0 && pending.get(count - 1).position().isAfter(end)) {
            count--;
        }
        return count;
    }

    @Override
    public void close() {
        reader.close();
    }
}
