package io.millrace.engine.copy;

import io.millrace.model.change.Position;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Encoder;
import io.millrace.redis.Footprint;
import io.millrace.redis.Progress;

/**
 * Carries out a table's truncate on a mirror, by removing the route's keys. The route stays just before the truncate
 * until every key is gone, so a crash repeats the sweep.
 */
public record SweepJob(long copyId, Position truncate, Footprint footprint, Encoder encoder, BatchSink sink)
        implements Runnable {

    @Override
    public void run() {
        CopyBatchQueue batchQueue = sink.batchQueue();
        TableCopier.attempt(batchQueue, () -> {
            batchQueue.requireNotCancelled();
            sink.sweep(footprint, key -> false, keys -> {
                CommandBuffer removals = new CommandBuffer(4096);
                keys.forEach(key -> encoder.remove(key, removals));
                batchQueue.put(removals, 0, new Progress.Parked(copyId, truncate.justBefore()), false);
            });
            batchQueue.put(new CommandBuffer(0), 0, new Progress.Parked(copyId, truncate), true);
        });
    }
}
