package io.millrace.service;

import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.EntityIndex;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.store.PipelineStore;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.springframework.stereotype.Service;

/** Stores what entities should do. The scheduler sees to it that they do. */
@Service
public final class SyncCommands {
    private final PipelineStore store;
    private final CommandGate gate;

    SyncCommands(PipelineStore store, CommandGate gate) {
        this.gate = gate;
        this.store = store;
    }

    /**
     * @param entities ids or names; none for the whole pipeline
     * @param command one of {@link DesiredState}'s methods
     * @return how many entities it reached
     */
    public int send(String pipelineId, Collection<String> entities, UnaryOperator<DesiredState> command) {
        Set<String> chosen = new HashSet<>();
        store.update(pipelineId, pipeline -> {
            chosen.addAll(choose(pipeline, entities));
            return gate.pass(pipeline, chosen, command);
        });
        return chosen.size();
    }

    /** The ids of those entities, or of all if none is named. */
    public Set<String> choose(String pipelineId, Collection<String> entities) {
        return choose(store.get(pipelineId), entities);
    }

    public static Set<String> choose(Pipeline pipeline, Collection<String> entities) {
        return entities.isEmpty()
                ? pipeline.entities().stream().map(Entity::id).collect(Collectors.toSet())
                : new EntityIndex(pipeline).idsOf(entities);
    }
}
