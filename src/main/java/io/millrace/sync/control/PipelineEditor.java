package io.millrace.sync.control;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Intent;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.PipelineStore;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/**
 * Changes a pipeline's configuration. A change may wait for a server, so it runs outside the store's transaction and
 * holds up only other changes to the same pipeline: never a command, and never another pipeline.
 */
@Component
final class PipelineEditor {
    private final PipelineStore store;
    private final LoadingCache<String, Object> locks =
            Caffeine.newBuilder().weakValues().build(pipelineId -> new Object());

    PipelineEditor(PipelineStore store) {
        this.store = store;
    }

    Pipeline edit(String pipelineId, UnaryOperator<Pipeline> change) {
        synchronized (locks.get(pipelineId)) {
            Pipeline proposed = change.apply(store.get(pipelineId));
            return store.update(pipelineId, current -> {
                // In the transaction, or two pipelines could each be let in beside the other's old keys.
                KeyOverlaps.check(proposed, current, store.all());
                return withIntentsOf(current, proposed);
            });
        }
    }

    /** Commands that arrived meanwhile still count. */
    private static Pipeline withIntentsOf(Pipeline current, Pipeline proposed) {
        Map<String, Intent> intents = current.entities().stream().collect(Collectors.toMap(Entity::id, Entity::intent));
        return proposed.withEntities(proposed.entities().stream()
                .map(entity -> entity.withIntent(intents.getOrDefault(entity.id(), entity.intent())))
                .toList());
    }
}
