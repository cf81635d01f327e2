package io.millrace.target;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.change.Change;
import io.millrace.change.Position;
import io.millrace.change.Row;
import java.util.function.Consumer;

/** Turns one entity's rows of one shape into commands. It does no I/O, and serves one thread. */
public interface Encoder {
    /**
     * A change from the log. Unchanged cells are left as they are in Redis, or named as unchanged; whether that is enough
     * is the caller's to see to. A truncate gives a stream its marker, and a mirror nothing: that takes a sweep.
     */
    void change(Change change, Commands out);

    /** Removes one of a mirror's {@link #places}. */
    void remove(byte[] place, Commands out);

    /** Tells a stream's readers that a copy follows which replaces all before it. A mirror writes nothing. */
    void copyMarker(Position cut, Commands out);

    /** @param number the row's number in its copy, from 1 */
    void copied(Row row, Position cut, long number, Commands out);

    /** The row's document key. */
    byte[] key(Row row);

    /** The places in Redis that the row owns, such as a key or a member of a set, each as bytes that only a target reads. */
    default void places(Row row, Consumer<byte[]> each) {
        each.accept(key(row));
    }

    /** A place as a user would look it up. */
    default String describe(byte[] place) {
        return new String(place, UTF_8);
    }
}
