package io.millrace.redis;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Caches the {@link RowNotes} that one batch reads. It is filled from Redis before the batch is encoded, and is then
 * kept up to date with the notes that the batch itself writes.
 */
public final class NoteCache {

    private static final byte[] ABSENT = {};

    private final Map<String, Map<ByteBuffer, byte[]>> byHash = new HashMap<>();

    /** These run once the wanted notes have been read, and may want further ones. */
    private final List<Runnable> followUps = new ArrayList<>();

    private Map<String, List<byte[]>> unread = new LinkedHashMap<>();

    /** Whether no note is wanted, so that Redis need not be asked. */
    public boolean isEmpty() {
        return byHash.isEmpty();
    }

    /**
     * Returns the wanted fields that are still unread, by hash. The caller reads them and asks again until none is
     * left.
     */
    public Map<String, List<byte[]>> takeUnread() {
        if (unread.isEmpty()) {
            followUps.forEach(Runnable::run);
            followUps.clear();
        }
        Map<String, List<byte[]>> taken = unread;
        unread = new LinkedHashMap<>();
        return taken;
    }

    /** Runs the action once the notes wanted so far have been read, so that it can want further ones. */
    public void thenWant(Runnable followUp) {
        followUps.add(followUp);
    }

    /** Stores the value only if it is wanted, so that the cache does not grow during a copy. */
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
