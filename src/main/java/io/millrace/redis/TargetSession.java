package io.millrace.redis;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/**
 * The only writer of one checkpoint, used by one thread. Any failure ends the session: the caller closes it and opens
 * another, which finds out what Redis has. If only some parts' commands failed, the failure is a
 * {@link RefusedException}.
 */
public interface TargetSession extends AutoCloseable {
    /** Returns the checkpoint of the last batch that is known to have succeeded in full. */
    Checkpoint checkpoint();

    /** Says how the checkpoint that this session found in Redis compares with the remembered one. */
    Found found();

    Account account();

    /** Returns why parts must not write for now, by part id. For example, a key of another type has a stream's name. */
    Map<String, Problem> obstacles();

    /** Returns the streams that were found deleted, by the id of each part that had entries in them. */
    Map<String, LostStream> lostStreams();

    /**
     * Returns, by part id, why an output may be wrong although its changes keep flowing: several rows have shared a
     * look-up for two checks in a row, or the server's evictions would damage it.
     */
    Map<String, Problem> keyConflicts();

    /**
     * Returns an encoder that uses only commands which the account may run. Any thread may call this, and the encoder
     * outlives the session.
     *
     * @param staleFields what the encoder removes from each row that it writes
     */
    Encoder encoder(Destination destination, RowShape shape, StaleFields staleFields);

    /** Returns a writer of dead letters, which outlives the session. */
    DeadLetters deadLetters(Destination destination, RowShape shape);

    /**
     * Returns the part's row notes on that topic. They outlive the session, and no sweep touches them.
     *
     * @param sealed whether to encrypt them, because they hold columns that Redis must not show
     */
    RowNotes notes(String partId, String topic, boolean sealed);

    /** Adds the command that forgets which of the part's rows wait for a look-up. Any thread may call this. */
    void forgetKeyConflicts(String partId, CommandBuffer out);

    /** Returns the cipher for row data that goes into the checkpoint. It outlives the session. */
    NoteCipher cipher();

    /** Waits for the earlier batches, and reads the wanted notes and those that they lead to. */
    void readNotes(NoteCache noteCache);

    /**
     * Sends a batch, and returns once every earlier batch has succeeded, so that the caller encodes the next one while
     * Redis works. A batch never runs unless all before it have succeeded.
     */
    void send(Batch batch);

    /** Returns once every batch has succeeded. */
    void await();

    /**
     * Waits for the earlier batches, and says which of these hashes have their field. If one of the hashes changes or
     * vanishes before the next batch runs, that batch fails as a whole. In a cluster, and for an account that may not
     * ask, the answer is always no.
     */
    BitSet existingFields(List<HashField> fields);

    /**
     * Throws if Redis no longer has this session's checkpoint, or if the account has gained permissions that a new
     * session would use. The caller does this about once a second, but never between {@link #existingFields} and its
     * batch. It may send batches of its own, which move row notes and no part's progress.
     */
    void check();

    @Override
    void close();

    record HashField(byte[] key, String field) {}

    /** @param copyId the copy that the lost entries built on */
    record LostStream(String key, long copyId) {}

    enum Found {
        /** Redis has everything that was remembered, or nothing was remembered. */
        INTACT,
        /** Redis has lost recent writes, and the checkpoint says what it still has. */
        BEHIND,
        /** Redis has lost its checkpoint, or is another Redis. The session's checkpoint is empty. */
        LOST
    }

    /**
     * What the account's permissions allow Millrace to promise.
     *
     * @param fix what would make delivery exactly-once; {@link Fix#NONE} if nothing is missing
     * @param warnings what a user should know of the server now, such as that it evicts keys
     */
    record Account(boolean exactlyOnce, boolean maySweep, Fix fix, List<Problem> warnings) {}

    /** Encodes the bad rows that a part skips as entries of a capped stream. It is not thread-safe. */
    interface DeadLetters {
        /** Adds one entry, which may arrive twice after a failure. */
        void add(Row row, String expression, String error, CommandBuffer out);
    }
}
