package io.millrace.source.postgres.log;

import static io.millrace.source.postgres.log.RelationMessage.skip;

import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.Transaction;
import io.millrace.model.problem.Malformed;
import io.millrace.source.ChangeLog.Interest;
import io.millrace.source.postgres.value.CellReader;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Turns the messages of {@code pgoutput}, version 1, into changes with positions. Every row and truncated table counts,
 * wanted or not, so that a position means the same whichever entities exist when the transaction is read again.
 */
final class PgOutput {
    /** PostgreSQL counts time from the year 2000. */
    static final long EPOCH_MILLIS = 946_684_800_000L;

    private static final String MESSAGE = "a message of pgoutput";
    private static final Transaction NONE = new Transaction("", 0);

    private final CellReader cells;
    private final Tuples tuples;
    private final ObservedTables observed;
    private final LoggedTables tables;
    private final Deque<Integer> truncated = new ArrayDeque<>();
    private final DeferredInserts deferred = new DeferredInserts();
    private final Row.Builder row = new Row.Builder();

    private Position position;
    private Transaction transaction = NONE;
    private boolean inTransaction;
    private long transactionId;
    private long commitLsn;
    private long commitMicros;
    private long ordinal;
    /** This is the end of the commit record while deferred inserts remain to be returned, and otherwise 0. */
    private long commitEndLsn;

    private long lastCommitMillis;

    /** @param start the position up to which changes are skipped */
    PgOutput(Position start, TupleLayout.Resolver resolver, CellReader cells, Tuples tuples, ObservedTables observed) {
        position = start;
        this.cells = cells;
        this.tuples = tuples;
        this.observed = observed;
        tables = new LoggedTables(resolver, observed);
        observed.noteRead(start.commit());
    }

    Position position() {
        return position;
    }

    boolean isInTransaction() {
        return inTransaction;
    }

    /** Returns the commit time of the latest transaction that began, since PostgreSQL's epoch. */
    long commitMicros() {
        return commitMicros;
    }

    long lastCommitMillis() {
        return lastCommitMillis;
    }

    /** Call this once the server has sent every transaction that commits before that LSN. */
    void advanceTo(long lsn) {
        if (!inTransaction && Long.compareUnsigned(lsn, position.commit()) > 0) {
            position = new Position(position.history(), lsn, 0);
            observed.noteRead(lsn);
        }
    }

    /** Decodes a message in place, overwriting it. After a truncate, {@link #nextTruncate} returns the changes. */
    @Nullable
    Change decode(ByteBuffer in, Interest interest) {
        try {
            return message(in, interest);
        } catch (RuntimeException failure) {
            throw Malformed.fromSource(MESSAGE, failure);
        }
    }

    private @Nullable Change message(ByteBuffer in, Interest interest) {
        switch (in.get()) {
            case 'I' -> {
                return change(Operation.INSERT, in.getInt(), in, interest);
            }
            case 'U' -> {
                return change(Operation.UPDATE, in.getInt(), in, interest);
            }
            case 'D' -> {
                return change(Operation.DELETE, in.getInt(), in, interest);
            }
            case 'B' -> begin(in);
            case 'C' -> commit(in);
            case 'R' -> tables.describe(RelationMessage.read(in, cells));
            case 'T' -> truncate(in);
            case 'Y' ->
                tables.describeType(
                        Integer.toUnsignedLong(in.getInt()),
                        RelationMessage.string(in, cells),
                        RelationMessage.string(in, cells));
            default -> {
                // Origin messages are not needed.
            }
        }
        return null;
    }

    boolean hasTruncate() {
        return !truncated.isEmpty();
    }

    /** Returns the change for the next table of a truncate, or null if that table is not wanted. */
    @Nullable
    Change nextTruncate(Interest interest) {
        try {
            return change(Operation.TRUNCATE, truncated.removeFirst(), ByteBuffer.allocate(0), interest);
        } catch (RuntimeException failure) {
            throw Malformed.fromSource(MESSAGE, failure);
        }
    }

    boolean hasDeferredInsert() {
        return commitEndLsn != 0;
    }

    /**
     * Returns the next deferred insert, whose ordinal continues from the transaction's last change. Returns null for an
     * insert that was read before, and after the last one.
     */
    @Nullable
    Change nextDeferredInsert() {
        DeferredInserts.PendingRow pending = deferred.release();
        if (pending == null) {
            endTransaction();
            return null;
        }
        Position here = new Position(position.history(), commitLsn, ordinal + pending.ordinal());
        if (!here.isAfter(position)) {
            return null;
        }
        position = here;
        return new Change(
                Operation.INSERT,
                pending.schema(),
                here,
                transaction,
                Row.NONE,
                pending.row(),
                Change.Audience.OTHER_ROUTES);
    }

    /** Any thread may close the decoder. */
    void close() {
        deferred.close();
    }

    private void begin(ByteBuffer in) {
        commitLsn = in.getLong();
        commitMicros = in.getLong();
        transactionId = Integer.toUnsignedLong(in.getInt());
        transaction = new Transaction(Long.toString(transactionId), EPOCH_MILLIS + commitMicros / 1000);
        ordinal = 0;
        inTransaction = true;
        tables.begin();
    }

    private void commit(ByteBuffer in) {
        skip(in, 1 + Long.BYTES); // These are the flags and the LSN at which the commit record begins.
        commitEndLsn = in.getLong();
        if (deferred.isIdle()) {
            endTransaction();
        }
    }

    private void endTransaction() {
        inTransaction = false;
        lastCommitMillis = transaction.commitMillis();
        advanceTo(commitEndLsn);
        commitEndLsn = 0;
    }

    private void truncate(ByteBuffer in) {
        int count = in.getInt();
        skip(in, 1); // These are the flags for CASCADE and RESTART IDENTITY.
        for (int i = 0; i < count; i++) {
            int table = in.getInt();
            truncated.add(table);
            tables.truncated(table, transactionId, new Position(position.history(), commitLsn, ordinal + 1));
        }
    }

    private @Nullable Change change(Operation operation, int table, ByteBuffer in, Interest interest) {
        Position here = new Position(position.history(), commitLsn, ++ordinal);
        LoggedTable logged = tables.changed(table, transactionId, here);
        TupleReader reader = logged.reader(interest, transactionId);
        boolean readBefore = !here.isAfter(position);
        // A change that was read before may have left a row that still waits for the commit.
        boolean mayDefer = !logged.deferrableKey().isEmpty() || !deferred.isIdle();
        if (readBefore && !mayDefer) {
            return null;
        }
        Change change = reader.wantsNothing()
                ? null
                : read(operation, reader, here, operation == Operation.TRUNCATE ? in : tuples.of(in, reader));
        if (change != null && mayDefer) {
            change = deferred.admit(change, logged.deferrableKey());
        }
        if (readBefore) {
            return null;
        }
        // The position moves last, so that it never passes a change that could not be read.
        position = here;
        return change;
    }

    private Change read(Operation operation, TupleReader reader, Position here, ByteBuffer in) {
        Row before = Row.NONE;
        Row after = Row.NONE;
        while (in.hasRemaining()) {
            byte part = in.get();
            if (part == 'N') {
                after = reader.readNew(in, before, cells, row);
            } else {
                before = reader.readOld(in, part == 'K', cells, row);
            }
        }
        return new Change(operation, reader.schema(), here, transaction, before, after);
    }

    /** Supplies the current message's tuples. Those of an oversized message must still be read from the stream. */
    @FunctionalInterface
    interface Tuples {
        ByteBuffer of(ByteBuffer message, TupleReader reader);
    }
}
