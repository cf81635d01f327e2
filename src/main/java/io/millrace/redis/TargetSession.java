package io.millrace.redis;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/**
 * The one writer of a checkpoint, on one thread. Any failure ends it: the caller closes it and opens another, which
 * finds out what Redis has. Where single entities' commands failed, the failure is a {@link RefusedException}.
 */
public interface TargetSession extends AutoCloseable {
    /** The checkpoint as of the last batch that is known to have succeeded in full. */
    Checkpoint checkpoint();

    /** How the checkpoint that this session found compares with the remembered one. */
    Found found();

    Account account();

    /** Entities that must not write for now, as when a foreign key sits where their stream belongs. */
    Map<String, Problem> obstacles();

    /** By entity id: the streams that were deleted with entries of that entity in them, as far as is known by now. */
    Map<String, LostStream> lostStreams();

    /** By entity id: a look-up that several rows have wanted for two checks in a row. */
    Map<String, Problem> keyConflicts();

    /**
     * An encoder that uses only commands which the account has. It outlives the session, and any thread may ask for one.
     *
     * @param staleFields what {@link Encoder#copied} removes
     */
    Encoder encoder(Destination destination, RowShape shape, StaleFields staleFields);

    /** As an encoder, it outlives the session. */
    DeadLetters deadLetters(Destination destination, RowShape shape);

    /**
     * The notes of that part of an entity on that topic. They outlive the session, and no sweep touches them.
     *
     * @param sealed whether they hold columns that Redis must not show
     */
    RowNotes notes(String partId, String topic, boolean sealed);

    /** After {@link #await}: reads all the notes that are wanted, in one round trip, or two where notes lead to others. */
    void readNotes(NoteCache noteCache);

    /**
     * Returns once every earlier batch has succeeded and this one is on its way, so that the caller encodes the next
     * while Redis works. A batch never runs unless all before it succeeded.
     */
    void send(Batch batch);

    /** Returns once every batch has succeeded. */
    void await();

    /**
     * After {@link #await}: which of these hashes have that field. Should one of them vanish before the next batch runs,
     * that batch fails as a whole. An account that may not ask gets no for an answer.
     */
    BitSet holds(List<HashField> fields);

    /**
     * After {@link #await}, every second or so: throws if Redis no longer has this session's checkpoint, or if the account
     * has gained permissions that a new session would use.
     */
    void check();

    @Override
    void close();

    record HashField(byte[] key, String field) {}

    /** @param copyId the copy that the lost entries built on */
    record LostStream(String key, long copyId) {}

    enum Found {
        /** Redis has all that was remembered, or nothing was. */
        INTACT,
        /** Redis went back in time; the checkpoint says to where. */
        BEHIND,
        /** Redis has no checkpoint any more, or is another Redis. The checkpoint is empty. */
        LOST
    }

    /**
     * What the account's permissions are good for.
     *
     * @param fix what would raise it to exactly once; {@link Fix#NONE} if nothing is missing
     * @param warnings what a user should know of the server now, such as that it evicts keys
     */
    record Account(boolean exactlyOnce, boolean maySweep, Fix fix, List<Problem> warnings) {}

    /** Writes the rows that an entity set aside to the target's capped stream of them. It serves one thread. */
    public interface DeadLetters {

        /** The entry may come twice after a failure. */
        void add(Row row, String expression, String error, CommandBuffer out);
    }
}
