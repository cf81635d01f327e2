package io.millrace.target;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The {@link Notes} that one batch reads, as they are at the point that its encoding has reached. It is filled from Redis
 * once, and then follows what the batch itself writes.
 */
public final class Recall {

    private static final byte[] ABSENT = {};

    private final Map<String, Map<ByteBuffer, byte[]>> byHash = new HashMap<>();

    /** Whether nothing is wanted, so that Redis need not be asked. */
    public boolean isEmpty() {
        return byHash.isEmpty();
    }

    /** The wanted fields of each hash. */
    public Map<String, List<byte[]>> wanted() {
        Map<String, List<byte[]>> wanted = new LinkedHashMap<>();
        byHash.forEach((hash, fields) ->
                wanted.put(hash, fields.keySet().stream().map(ByteBuffer::array).toList()));
        return wanted;
    }

    /** Keeps the value only if it is wanted, so that a copy gathers nothing. */
    public void learn(String hash, byte[] field, byte[] value) {
        Map<ByteBuffer, byte[]> fields = byHash.get(hash);
        if (fields != null) {
            fields.replace(ByteBuffer.wrap(field), value);
        }
    }

    void want(String hash, byte[] field) {
        byHash.computeIfAbsent(hash, key -> new HashMap<>()).putIfAbsent(ByteBuffer.wrap(field), ABSENT);
    }

    byte[] get(String hash, byte[] field) {
        return requireNonNull(
                byHash.getOrDefault(hash, Map.of()).get(ByteBuffer.wrap(field)), "The note was not recalled");
    }
}
