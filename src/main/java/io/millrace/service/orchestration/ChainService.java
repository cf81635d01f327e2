package io.millrace.service.orchestration;

import io.millrace.model.pipeline.EntityIndex;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.Refusals;
import java.util.Set;
import org.springframework.stereotype.Service;

/**
 * Stores which entity comes after which. Saving a chain starts and holds nothing; {@link DeferredStartService} applies
 * it when an entity is next started.
 */
@Service
public final class ChainService {

    private static final int MAX_PREDECESSORS = 100;

    private final ChainStore store;
    private final EditTransaction edits;

    ChainService(ChainStore store, EditTransaction edits) {
        this.store = store;
        this.edits = edits;
    }

    public ChainGraph of(String pipelineId) {
        return store.read(pipelineId);
    }

    /** Replaces the entity's predecessors. */
    public void save(String pipelineId, Chain chain) {
        edits.run(pipelineId, pipeline -> {
            EntityIndex index = new EntityIndex(pipeline);
            Set<String> after = earlierIds(index, chain);
            String entityId = index.get(chain.entity()).id();
            store.read(pipelineId)
                    .with(entityId, after)
                    .refuseCycles(id -> index.get(id).name());
            store.save(pipelineId, entityId, after);
        });
    }

    /** Removes the entity's chain. If the entity was waiting for it, the entity starts. */
    public void delete(String pipelineId, String entity) {
        edits.run(
                pipelineId,
                pipeline -> store.save(
                        pipelineId, new EntityIndex(pipeline).get(entity).id(), Set.of()));
    }

    static Set<String> earlierIds(EntityIndex index, Chain chain) {
        if (chain.entity().isEmpty() || chain.after().isEmpty()) {
            throw Refusal.invalid(
                    "A chain lacks its '" + (chain.entity().isEmpty() ? "entity" : "after") + "'.",
                    "Name the entity that waits, and at least one that it comes after.");
        }
        if (chain.after().size() > MAX_PREDECESSORS) {
            throw Refusal.invalid(
                    "An entity can come after at most " + MAX_PREDECESSORS + " others.", "Name fewer in 'after'.");
        }
        Refusals.checkAll(() -> index.get(chain.entity()), () -> Refusals.forEach("after", chain.after(), index::get));
        return index.idsOf(chain.after());
    }
}
