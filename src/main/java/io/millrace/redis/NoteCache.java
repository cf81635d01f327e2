package io.millrace.redis;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The {@link RowNotes} that one batch reads, as they are at the point that its encoding has reached. It is filled from Redis
 * before the batch is encoded, and then follows what the batch itself writes.
 */
public final class NoteCache {

    private static final byte[] ABSENT = {};

    private final Map<String, Map<ByteBuffer, byte[]>> byHash = new HashMap<>();

    /** What decides on further notes once the wanted ones are known. */
    private final List<Runnable> followUps = new ArrayList<>();

    private Map<String, List<byte[]>> unread = new LinkedHashMap<>();

    /** Whether nothing is wanted, so that Redis need not be asked. */
    public boolean isEmpty() {
        return byHash.isEmpty();
    }

    /** The wanted fields of each hash that have yet to be read. The caller reads them, and asks until there are none. */
    public Map<String, List<byte[]>> takeUnread() {
        if (unread.isEmpty()) {
            followUps.forEach(Runnable::run);
            followUps.clear();
        }
        Map<String, List<byte[]>> taken = unread;
        unread = new LinkedHashMap<>();
        return taken;
    }

    /** Has that run once the notes that are wanted by now have been read, so that it can want further ones. */
    public void thenWant(Runnable followUp) {
        followUps.add(followUp);
    }

    /** Keeps the value only if it is wanted, so that a copy gathers nothing. */
    public void learn(String hash, byte[] field, byte[] value) {
        Map<ByteBuffer, byte[]> fields = byHash.get(hash);
        if (fields != null) {
            fields.replace(ByteBuffer.wrap(field), value);
        }
    }

    void want(String hash, byte[] field) {
        if (byHash.computeIfAbsent(hash, key -> new HashMap<>()).putIfAbsent(ByteBuffer.wrap(field), ABSENT) == null) {
            unread.computeIfAbsent(hash, key -> new ArrayList<>()).add(field);
        }
    }

    byte[] get(String hash, byte[] field) {
        return requireNonNull(
                byHash.getOrDefault(hash, Map.of()).get(ByteBuffer.wrap(field)), "The note was not recalled");
    }
}
