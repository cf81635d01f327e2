package io.millrace.source.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.connect.runtime.WorkerConfig;
import org.apache.kafka.connect.storage.OffsetBackingStore;
import org.apache.kafka.connect.util.Callback;

/** Tells the engine where to start, and keeps nothing: {@link Bookmarks} decides what may be forgotten. */
public final class StartingOffset implements OffsetBackingStore {
    static final String PROPERTY = "millrace.offset";

    private byte[] offset = {};

    @Override
    public void configure(WorkerConfig config) {
        offset = Objects.requireNonNull(config.originalsStrings().get(PROPERTY)).getBytes(UTF_8);
    }

    @Override
    public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> partitions) {
        Map<ByteBuffer, ByteBuffer> offsets = new HashMap<>();
        partitions.forEach(partition -> offsets.put(partition, ByteBuffer.wrap(offset)));
        return CompletableFuture.completedFuture(offsets);
    }

    @Override
    public Future<Void> set(Map<ByteBuffer, ByteBuffer> offsets, Callback<Void> callback) {
        callback.onCompletion(null, null);
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public Set<Map<String, Object>> connectorPartitions(String connectorName) {
        return Set.of();
    }

    @Override
    public void start() {}

    @Override
    public void stop() {}
}
