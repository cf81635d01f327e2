package io.millrace.target;

import io.millrace.change.Change;
import io.millrace.change.Position;
import io.millrace.change.Row;

/** Turns one entity's rows of one shape into commands. It does no I/O, and serves one thread. */
public interface Encoder {
    /**
     * A change from the log. Unchanged cells are left as they are in Redis, or named as unchanged; whether that is enough
     * is the caller's to see to. A truncate gives a stream its marker, and a mirror nothing: that takes a sweep.
     */
    void change(Change change, Commands out);

    /** Removes a mirror's key. */
    void remove(byte[] key, Commands out);

    /** Tells a stream's readers that a copy follows which replaces all before it. A mirror writes nothing. */
    void copyMarker(Position cut, Commands out);

    /** @param number the row's number in its copy, from 1 */
    void copied(Row row, Position cut, long number, Commands out);

    /** The row's document key. */
    byte[] key(Row row);
}
