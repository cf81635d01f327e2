package io.millrace.redis;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.redis.format.Place;
import java.util.function.Consumer;

/** Turns one entity's rows of one shape into commands. It does no I/O, and serves one thread. */
public interface Encoder {
    /**
     * A change from the log. Unchanged cells are left as they are in Redis, or named as unchanged; whether that is enough
     * is the caller's to see to. A truncate gives a stream its marker, and a mirror nothing: that takes a sweep.
     */
    void change(Change change, CommandBuffer out);

    /** Whether unchanged cells must be read from the source before {@link #change}, whatever Redis has. */
    default boolean needsWholeRows() {
        return false;
    }

    /**
     * Says which notes the change needs. The caller does this for a whole batch, has {@link TargetSession#readNotes} read them if
     * there are any, and then encodes the batch into the commands that have this recall.
     */
    default void prepare(Change change, NoteCache noteCache) {}

    /** In place of {@link #change}, where the unchanged cells could not be read because the source no longer has the row. */
    default void vanished(Change change, CommandBuffer out) {
        change(change, out);
    }

    /** Removes one of the {@link #places} of any mapping that the entity has had. */
    void remove(byte[] place, CommandBuffer out);

    /** Tells a stream's readers that a copy follows which replaces all before it. A mirror writes nothing. */
    void copyMarker(Position cut, CommandBuffer out);

    /** @param number the row's number in its copy, from 1 */
    void copied(Row row, Position cut, long number, CommandBuffer out);

    /** The row's document key. */
    byte[] key(Row row);

    /** The places in Redis that the row owns, such as a key or a member of a set, each as bytes that only a target reads. */
    default void places(Row row, Consumer<byte[]> each) {
        each.accept(key(row));
    }

    /** Those of the row's {@link #places} that only a unique index keeps other rows from having too. */
    default void lookUps(Row row, Consumer<byte[]> each) {}

    /** Notes that two rows of a copy had one of their {@link #lookUps} in common. */
    default void copiedKeyConflict(CommandBuffer out) {}

    /** A place as a user would look it up. */
    default String describe(byte[] place) {
        return Place.parse(place).describe();
    }
}
