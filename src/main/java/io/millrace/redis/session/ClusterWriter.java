package io.millrace.redis.session;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.millrace.model.problem.ProblemException;
import io.millrace.redis.Batch;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.connection.RedisErrors;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;

/** Writes batches to a cluster on a thread of its own, so that the caller can encode during the several round trips. */
final class ClusterWriter implements BatchWriter {
    private final ExecutorService thread = Executors.newSingleThreadExecutor(new ThreadFactoryBuilder()
            .setNameFormat("redis-cluster-writer")
            .setDaemon(true)
            .build());
    private final Shards shards;
    private Checkpoint verified;
    private Future<Checkpoint> inFlight;

    ClusterWriter(Shards shards, Checkpoint start) {
        this.shards = shards;
        this.verified = start;
        this.inFlight = CompletableFuture.completedFuture(start);
    }

    @Override
    public Checkpoint checkpoint() {
        return verified;
    }

    @Override
    public void send(Batch batch) {
        await();
        Checkpoint next = verified.after(batch);
        try {
            inFlight = thread.submit(() -> shards.write(batch, next), next);
        } catch (RejectedExecutionException e) {
            throw RedisErrors.stopped().exception(e);
        }
    }

    @Override
    public void await() {
        try {
            verified = inFlight.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof ProblemException problem ? problem : new IllegalStateException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw RedisErrors.stopped().exception(e);
        }
    }

    @Override
    public void check() {
        shards.check();
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    /** Writes batches and checkpoints to the shards. Each call returns once it has succeeded. */
    interface Shards {
        void write(Batch batch, Checkpoint next);

        default void check() {}
    }
}
