package io.millrace.engine.copy;

import io.millrace.redis.Footprint;
import io.millrace.redis.SparedKeys;
import io.millrace.redis.Target;
import io.millrace.redis.TargetSession;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Where a job's work goes.
 *
 * @param session only to ask for encoders; the delivery worker alone sends
 * @param onSpared told of the keys that a sweep left alone, on the job's thread
 */
public record BatchSink(
        Target target, TargetSession session, CopyBatchQueue batchQueue, Consumer<SparedKeys> onSpared) {
    void sweep(Footprint footprint, Predicate<byte[]> keep, Consumer<List<byte[]>> remove) {
        SparedKeys spared = target.findOrphans(footprint, keep, remove);
        if (spared.count() > 0) {
            onSpared.accept(spared);
        }
    }
}
