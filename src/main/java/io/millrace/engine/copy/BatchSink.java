package io.millrace.engine.copy;

import io.millrace.redis.OrphanSearch;
import io.millrace.redis.SparedKeys;
import io.millrace.redis.Target;
import io.millrace.redis.TargetSession;
import java.util.List;
import java.util.function.Consumer;

/**
 * What a copy or sweep job uses to reach its target.
 *
 * @param session used only to create encoders, because only the delivery worker may send
 * @param onSpared called on the job's thread with the keys that a sweep left in place
 */
public record BatchSink(
        Target target, TargetSession session, CopyBatchQueue batchQueue, Consumer<SparedKeys> onSpared) {
    void sweep(List<OrphanSearch> searches) {
        if (!searches.isEmpty()) {
            target.findOrphans(searches).forEach(this::accept);
        }
    }

    /** Reports the keys that a search has spared, and throws if it failed. */
    void accept(OrphanSearch.Outcome outcome) {
        SparedKeys spared = outcome.orThrow();
        if (spared.count() > 0) {
            onSpared.accept(spared);
        }
    }
}
