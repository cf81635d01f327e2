package io.millrace.engine;

import io.millrace.engine.route.RoutePart;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.status.Notifier;
import io.millrace.store.PipelineStore;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.stereotype.Component;

/**
 * Repairs targets to which this replica may have written after it lost the pipeline's lease. It requests a new copy,
 * which the pipeline's new owner makes.
 */
@Component
class LateWriteRepair {
    private final PipelineStore store;
    private final Notifier notifier;
    private final Set<Suspect> suspects = new HashSet<>();

    LateWriteRepair(PipelineStore store, Notifier notifier) {
        this.store = store;
        this.notifier = notifier;
    }

    void suspect(String pipelineId, Set<String> targetIds) {
        targetIds.forEach(targetId -> suspects.add(new Suspect(pipelineId, targetId)));
    }

    /** Requests the copies. A request that fails is tried again by the next call. */
    void requestCopies() {
        for (Suspect suspect : List.copyOf(suspects)) {
            if (store.find(suspect.pipelineId()).isPresent()) {
                store.update(
                        suspect.pipelineId(),
                        pipeline -> pipeline.withEntities(pipeline.entities().stream()
                                .map(entity ->
                                        mayBeStale(pipeline, entity, suspect.targetId()) ? copiedAgain(entity) : entity)
                                .toList()));
                notifier.send(
                        Notifier.Level.WARNING,
                        new Notifier.Subject(suspect.pipelineId(), suspect.targetId(), ""),
                        "A replica lost its lease while it was sending a batch, and this Redis account cannot turn a late"
                                + " batch away. The target's entities are copied again.");
            }
            suspects.remove(suspect);
        }
    }

    /**
     * Parts that carry events are left out. A late batch only repeats some events, which an account without a
     * checkpoint allows, whereas a copy would repeat them all.
     */
    private static boolean mayBeStale(Pipeline pipeline, Entity entity, String targetId) {
        return RoutePart.partsOf(pipeline, entity)
                .anyMatch(part -> part.route().targetId().equals(targetId) && !part.carriesEvents(null));
    }

    private static Entity copiedAgain(Entity entity) {
        DesiredState desiredState = entity.desiredState();
        return desiredState.mode() == DesiredState.Mode.NEW
                ? entity
                : entity.withDesiredState(new DesiredState(
                        desiredState.mode(), desiredState.request() + 1, true, DesiredState.WriteMethod.AUTOMATIC));
    }

    private record Suspect(String pipelineId, String targetId) {}
}
