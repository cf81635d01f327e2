/**
 * Copies and sweeps, the long-running jobs. They read and encode on threads of their own, and queue their batches for
 * the delivery worker to send. {@link io.millrace.engine.copy.SnapshotWorker} is the entry point.
 */
@NullMarked
package io.millrace.engine.copy;

import org.jspecify.annotations.NullMarked;
