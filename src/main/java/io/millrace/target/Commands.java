package io.millrace.target;

import io.millrace.change.Bytes;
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
}
