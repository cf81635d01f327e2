package io.millrace.redis.session;

import io.millrace.redis.Checkpoint;
import io.millrace.redis.TargetSession;
import io.millrace.redis.checkpoint.CheckpointRecovery;
import io.millrace.redis.checkpoint.RecoveredCheckpoint;

/** How one kind of deployment keeps a checkpoint and takes batches. */
interface CheckpointStore {
    int CLAIM_ATTEMPTS = 10;

    /** Changes nothing. */
    RecoveredCheckpoint read(CheckpointRecovery recovery);

    /** Writes the settled checkpoint under a new epoch, after which no earlier session's transaction can run. */
    Claim claim(CheckpointRecovery recovery);

    /** Writes no key of Millrace's own. */
    BatchWriter plainWriter(Checkpoint start);

    void drop();

    record Claim(TargetSession.Found found, BatchWriter writer) {}
}
