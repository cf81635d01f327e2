package io.millrace.sync.control;

import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Intent;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.PipelineStore;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.springframework.stereotype.Service;

/** Stores what entities should do. The scheduler sees to it that they do. */
@Service
public final class SyncCommands {
    private final PipelineStore store;

    SyncCommands(PipelineStore store) {
        this.store = store;
    }

    /**
     * @param entities ids or names; none for the whole pipeline
     * @param command one of {@link Intent}'s methods
     * @return how many entities it reached
     */
    public int send(String pipelineId, Collection<String> entities, UnaryOperator<Intent> command) {
        Set<String> chosen = new HashSet<>();
        store.update(pipelineId, pipeline -> {
            chosen.addAll(choose(pipeline, entities));
            return pipeline.withEntities(pipeline.entities().stream()
                    .map(entity ->
                            chosen.contains(entity.id()) ? entity.withIntent(command.apply(entity.intent())) : entity)
                    .toList());
        });
        return chosen.size();
    }

    /** The ids of those entities, or of all if none is named. */
    public Set<String> choose(String pipelineId, Collection<String> entities) {
        return Set.copyOf(choose(store.get(pipelineId), entities));
    }

    private static Collection<String> choose(Pipeline pipeline, Collection<String> entities) {
        return entities.isEmpty()
                ? pipeline.entities().stream().map(Entity::id).toList()
                : new EntityIndex(pipeline).idsOf(entities);
    }
}
