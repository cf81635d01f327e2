package io.millrace.sync.control;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.PipelineStore;
import io.millrace.sync.route.Assignment;
import java.util.List;
import java.util.function.UnaryOperator;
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

    /** Commands that arrived meanwhile still count. One that said not to copy did not mean what is added after it. */
    private static Pipeline withIntentsOf(Pipeline current, Pipeline proposed) {
        EntityIndex before = new EntityIndex(current);
        return proposed.withEntities(proposed.entities().stream()
                .map(entity -> before.withId(entity.id())
                        .map(old ->
                                old.intent().withCopy() || parts(current, old).containsAll(parts(proposed, entity))
                                        ? old.intent()
                                        : old.intent().copying())
                        .map(entity::withIntent)
                        .orElse(entity))
                .toList());
    }

    private static List<Assignment.Key> parts(Pipeline pipeline, Entity entity) {
        return entity.routes().stream()
                .flatMap(
                        route -> Assignment.partsOf(pipeline, entity, route, pipeline.agent(route.targetId())).stream())
                .map(Assignment::key)
                .toList();
    }
}
