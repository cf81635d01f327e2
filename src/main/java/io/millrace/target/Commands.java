package io.millrace.target;

import io.millrace.change.Bytes;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Redis commands in wire form, side by side in one buffer, each with the entity that it belongs to. One thread fills it.
 * Sending leaves it as it is, so that it can be sent again.
 */
public final class Commands {
    private final Bytes wire;
    private int[] starts = new int[16];
    private String[] entityIds = new String[16];
    private int count;

    public Commands(int expectedBytes) {
        wire = new Bytes(expectedBytes);
    }

    /** Starts a command; the caller appends it to the returned buffer. */
    public Bytes begin(String entityId) {
        if (count == starts.length) {
            starts = Arrays.copyOf(starts, 4 * count);
            entityIds = Arrays.copyOf(entityIds, 4 * count);
        }
        starts[count] = wire.size();
        entityIds[count++] = entityId;
        return wire;
    }

    public int count() {
        return count;
    }

    public int byteSize() {
        return wire.size();
    }

    public String entityId(int command) {
        return entityIds[command];
    }

    /** The commands from one up to another, not copied. */
    public ByteBuffer slice(int from, int to) {
        return ByteBuffer.wrap(wire.array(), start(from), start(to) - start(from));
    }

    /** The first argument, which is the key in every command that an encoder writes; not copied. */
    public ByteBuffer key(int command) {
        byte[] array = wire.array();
        int at = starts[command];
        // Past the array's header, and the length and the text of the command's name.
        for (int lines = 0; lines < 3; at++) {
            lines += array[at] == '\n' ? 1 : 0;
        }
        int length = 0;
        for (at++; array[at] != '\r'; at++) {
            length = 10 * length + array[at] - '0';
        }
        return ByteBuffer.wrap(array, at + 2, length);
    }

    private int start(int command) {
        return command == count ? wire.size() : starts[command];
    }
}
