package io.millrace.redis.session;

import io.millrace.redis.Batch;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.TargetSession;

/** The part of a {@link TargetSession} that depends on the deployment and on where the checkpoint lives. */
interface BatchWriter {
    Checkpoint checkpoint();

    void send(Batch batch);

    void await();

    /** Throws if Redis no longer has the checkpoint. */
    void check();

    default void close() {}
}
