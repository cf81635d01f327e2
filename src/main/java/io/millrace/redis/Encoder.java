package io.millrace.redis;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.redis.format.Place;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Turns the rows of one part, all of one shape, into Redis commands. It does no I/O, and is not thread-safe. */
public interface Encoder {
    /**
     * Encodes a change from the log. Unchanged cells keep their value in Redis, or are listed as unchanged, and the
     * caller must make sure that this is enough. A truncate gives a stream a marker. It gives a mirror nothing, since
     * emptying a mirror takes a sweep.
     */
    void change(Change change, CommandBuffer out);

    /** Whether the caller must read unchanged cells from the source before {@link #change}, whatever Redis has. */
    default boolean needsWholeRows() {
        return false;
    }

    /**
     * Tells the cache which row notes the change needs. The caller does this for a whole batch, has
     * {@link TargetSession#readNotes} fill the cache, and then encodes the batch into a buffer with that cache.
     */
    default void prepare(Change change, NoteCache noteCache) {}

    /** Replaces {@link #change} when the unchanged cells cannot be read, because the source no longer has the row. */
    default void vanished(Change change, CommandBuffer out) {
        change(change, out);
    }

    /** Removes one of the {@link #places} that the part wrote under this or any earlier mapping. */
    void remove(byte[] place, CommandBuffer out);

    /** Tells a stream's readers that a copy follows, which replaces all earlier entries. A mirror writes nothing. */
    void copyMarker(Position cut, CommandBuffer out);

    /**
     * Encodes a row of a copy.
     *
     * @param number the row's number in its copy, from 1
     */
    void copied(Row row, Position cut, long number, CommandBuffer out);

    /** Returns the key that identifies the row in Redis. */
    byte[] key(Row row);

    /**
     * Lists the {@link Place}s that the row owns, such as a key or a member of a set, as bytes that are opaque to the
     * caller.
     */
    default void places(Row row, Consumer<byte[]> each) {
        each.accept(key(row));
    }

    /** Lists those of the row's {@link #places} that two rows could share, were it not for a unique index. */
    default void lookUps(Row row, Consumer<byte[]> each) {}

    /**
     * Makes the row's next change in this buffer take its {@link #lookUps} from whichever rows hold them, as a copy does.
     *
     * @param isCurrent selects the look-ups whose holders are known to be right, which keep them
     */
    default void overruleHolders(Row row, Predicate<byte[]> isCurrent, CommandBuffer out) {}

    /** Records that two rows of a copy shared one of their {@link #lookUps}. */
    default void copiedKeyConflict(CommandBuffer out) {}

    /** Returns a place as text that a user could look up in Redis. */
    default String describe(byte[] place) {
        return Place.parse(place).describe();
    }
}
