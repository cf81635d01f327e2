package io.millrace.target.session;

import io.millrace.target.Batch;
import io.millrace.target.Checkpoint;
import io.millrace.target.Session;

/** The part of a {@link Session} that depends on the deployment and on where the checkpoint lives. */
interface Writer {
    Checkpoint checkpoint();

    void send(Batch batch);

    void await();

    /** Throws if Redis no longer has the checkpoint. */
    void check();

    default void close() {}
}
