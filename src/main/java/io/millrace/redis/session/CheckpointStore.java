package io.millrace.redis.session;

import io.millrace.redis.Checkpoint;
import io.millrace.redis.TargetSession;
import io.millrace.redis.checkpoint.CheckpointRecovery;
import io.millrace.redis.checkpoint.RecoveredCheckpoint;

/** Reads, claims and drops the checkpoint in one kind of deployment, and creates the writer for batches. */
interface CheckpointStore {
    int CLAIM_ATTEMPTS = 10;

    /** Recovers the checkpoint without changing anything in Redis. */
    RecoveredCheckpoint read(CheckpointRecovery recovery);

    /** Writes the recovered checkpoint under a new epoch, after which no earlier session's transaction can run. */
    Claim claim(CheckpointRecovery recovery);

    /** Returns a writer that keeps no checkpoint in Redis. */
    BatchWriter plainWriter(Checkpoint start);

    void drop();

    record Claim(TargetSession.Found found, BatchWriter writer) {}
}
