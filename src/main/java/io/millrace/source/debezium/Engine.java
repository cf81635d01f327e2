package io.millrace.source.debezium;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.StopEngineException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.json.JsonMapper;

/** One run of the embedded engine, turned from pushing to being pulled. It never reconnects: its owner starts another. */
final class Engine implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Engine.class);
    /** Up to four times this is on the heap: queued, polled, handed over and being decoded. */
    private static final int QUEUE_BYTES = 4 << 20;

    private static final int HAND_OVER_MILLIS = 100;

    private final BlockingQueue<List<SourceRecord>> batches = new ArrayBlockingQueue<>(1);
    private final CompletableFuture<Boolean> polling = new CompletableFuture<>();
    private final DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine;
    private volatile @Nullable Throwable failure;
    private volatile boolean closed;

    Engine(Map<String, String> connector, Map<String, ?> offset) {
        engine = DebeziumEngine.create(Connect.class)
                .using(properties(connector, offset))
                .using(new DebeziumEngine.ConnectorCallback() {
                    @Override
                    public void pollingStarted() {
                        polling.complete(true);
                    }
                })
                .using((DebeziumEngine.CompletionCallback) (success, message, error) ->
                        failure = error != null ? error : new IOException("The log ended."))
                .notifying((events, committer) ->
                        handOver(events.stream().map(ChangeEvent::value).toList()))
                .build();
        Thread thread = new Thread(engine, Thread.currentThread().getName() + "-engine");
        thread.setDaemon(true);
        thread.start();
    }

    /** Empty if no record came in time. */
    List<SourceRecord> poll(long millis) throws ExecutionException {
        Throwable ended = failure;
        if (closed) {
            throw new ExecutionException(new CancellationException());
        }
        try {
            List<SourceRecord> batch = batches.poll(ended == null ? millis : 0, MILLISECONDS);
            if (batch == null && ended != null) {
                throw new ExecutionException(ended);
            }
            return batch == null ? List.of() : batch;
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new ExecutionException(interrupted);
        }
    }

    /** Returns at once. The engine refuses to stop while its task starts, so that is waited for in the background. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void close() {
        closed = true;
        polling.thenRunAsync(this::stop);
    }

    private void stop() {
        try {
            engine.close();
        } catch (IOException | IllegalStateException alreadyStopping) {
            LOG.debug("The log's reader had already stopped", alreadyStopping);
        }
    }

    private void handOver(List<SourceRecord> batch) throws InterruptedException {
        while (!batches.offer(batch, HAND_OVER_MILLIS, MILLISECONDS)) {
            if (closed) {
                throw new StopEngineException("Nobody reads any more.");
            }
        }
    }

    private static Properties properties(Map<String, String> connector, Map<String, ?> offset) {
        // Its metrics are registered under this name, and a clash with a run that is still stopping delays the start.
        String name = "millrace-" + UUID.randomUUID();
        Properties properties = new Properties();
        properties.setProperty("name", name);
        properties.setProperty("topic.prefix", name);
        properties.setProperty("offset.storage", StartingOffset.class.getName());
        properties.setProperty(StartingOffset.PROPERTY, JsonMapper.shared().writeValueAsString(offset));
        properties.setProperty("errors.max.retries", "0");
        properties.setProperty("tombstones.on.delete", "false");
        properties.setProperty("skipped.operations", "none");
        properties.setProperty("extended.headers.enabled", "false");
        properties.setProperty("max.queue.size.in.bytes", Integer.toString(QUEUE_BYTES));
        // A batch that is not full waits this long.
        properties.setProperty("poll.interval.ms", "5");
        properties.setProperty("record.processing.threads", "1");
        properties.putAll(connector);
        return properties;
    }
}
