package io.millrace.engine.copy;

import io.millrace.model.change.Position;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Encoder;
import io.millrace.redis.Footprint;
import io.millrace.redis.OrphanSearch;
import io.millrace.redis.Progress;

/**
 * Carries out a table's truncate on a mirror, by removing the route's keys. The route stays just before the truncate
 * until every key is gone, so a crash repeats the sweep.
 */
public record SweepJob(long copyId, Position truncate, Footprint footprint, Encoder encoder, BatchSink sink) {
    CopyBatchQueue batchQueue() {
        return sink.batchQueue();
    }

    OrphanSearch search() {
        return new OrphanSearch(footprint, key -> false, keys -> {
            CommandBuffer removals = new CommandBuffer(4096);
            keys.forEach(key -> encoder.remove(key, removals));
            batchQueue().put(removals, 0, new Progress.Parked(copyId, truncate.justBefore()), false);
        });
    }

    void finish(OrphanSearch.Outcome outcome) {
        TableCopier.attempt(batchQueue(), () -> {
            sink.accept(outcome);
            batchQueue().put(new CommandBuffer(0), 0, new Progress.Parked(copyId, truncate), true);
        });
    }
}
