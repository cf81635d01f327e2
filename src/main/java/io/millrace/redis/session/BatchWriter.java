package io.millrace.redis.session;

import io.millrace.redis.Batch;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.TargetSession;

/** The share of a {@link TargetSession}'s work that depends on the deployment and on where the checkpoint is kept. */
interface BatchWriter {
    Checkpoint checkpoint();

    void send(Batch batch);

    void await();

    /** Throws if Redis no longer has the checkpoint. */
    void check();

    default void close() {}
}
