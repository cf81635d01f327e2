package io.millrace.service;

import io.millrace.engine.route.RetiredKeys;
import io.millrace.engine.route.RoutePart;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.EntityIndex;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.service.validation.KeyValidator;
import io.millrace.store.Locks;
import io.millrace.store.PipelineStore;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.springframework.stereotype.Component;

/**
 * Changes a pipeline's configuration. An edit may wait for a server, so it runs outside the store's transaction and
 * blocks only other edits of the same pipeline: never a command, and never another pipeline.
 */
@Component
public final class PipelineEditor {
    private final PipelineStore store;
    private final Locks locks;
    private final PipelineFiles files;
    private final RetiredKeys retiredKeys;
    private final KeyValidator.Servers servers;

    PipelineEditor(
            PipelineStore store,
            Locks locks,
            PipelineFiles files,
            RetiredKeys retiredKeys,
            KeyValidator.Servers servers) {
        this.servers = servers;
        this.retiredKeys = retiredKeys;
        this.files = files;
        this.store = store;
        this.locks = locks;
    }

    /**
     * Applies an edit. It runs again if another edit was stored meanwhile, which can happen when this replica froze and
     * lost the lock.
     */
    Pipeline edit(String pipelineId, UnaryOperator<Pipeline> change) {
        files.requireEditable(pipelineId);
        return exclusively(store.get(pipelineId).id(), () -> {
            Optional<Pipeline> edited = Optional.empty();
            while (edited.isEmpty()) {
                edited = attempt(store.get(pipelineId), change);
            }
            return edited.get();
        });
    }

    void delete(String pipelineId) {
        files.requireDeletable(pipelineId);
        store.atomically(() -> {
            Pipeline deleted = store.get(pipelineId);
            retiredKeys.recordChange(deleted, deleted.withEntities(List.of()));
            store.delete(pipelineId);
            return deleted;
        });
    }

    /** Refuses keys as an edit would, and changes nothing. */
    public void checkKeys(Pipeline proposed, Pipeline current) {
        List<Pipeline> stored = store.all();
        KeyValidator.check(proposed, current, stored, files);
        retiredKeys.check(current, proposed);
        KeyValidator.checkOtherAddresses(proposed, current, stored, servers);
    }

    /** Runs the work under a lock that holds across replicas. Edits of a pipeline use its id as the key. */
    public <T> T exclusively(String key, Supplier<T> work) {
        return locks.call("edit/" + key, work);
    }

    /**
     * Adds or replaces the pipeline in one transaction with what {@code alongside} writes, inside {@link #exclusively}.
     *
     * @param finish makes the last changes to the desired states, which by then reflect the latest commands
     */
    public Pipeline put(Pipeline proposed, UnaryOperator<Pipeline> finish, Consumer<Pipeline> alongside) {
        Pipeline base = store.find(proposed.id())
                .orElseGet(() -> proposed.withEntities(List.of()).withAgents(List.of()));
        KeyValidator.checkOtherAddresses(proposed, base, store.all(), servers);
        return store.atomically(() -> {
            if (store.find(proposed.id()).isEmpty()) {
                store.add(proposed.withAgents(List.of()).withEntities(List.of()));
            }
            Pipeline stored = store.update(proposed.id(), current -> finish.apply(accept(current, proposed)));
            alongside.accept(stored);
            return stored;
        });
    }

    private Optional<Pipeline> attempt(Pipeline base, UnaryOperator<Pipeline> change) {
        Pipeline proposed = change.apply(base);
        KeyValidator.checkOtherAddresses(proposed, base, store.all(), servers);
        AtomicBoolean overtaken = new AtomicBoolean();
        Pipeline stored = store.update(base.id(), current -> {
            if (!withoutDesiredStates(current).equals(withoutDesiredStates(base))) {
                overtaken.set(true);
                return current;
            }
            return accept(current, proposed);
        });
        return overtaken.get() ? Optional.empty() : Optional.of(stored);
    }

    /** This runs in the transaction, or two pipelines could each pass the check against the other's old keys. */
    private Pipeline accept(Pipeline current, Pipeline proposed) {
        KeyValidator.check(proposed, current, store.all(), files);
        retiredKeys.recordChange(current, proposed);
        return withDesiredStatesOf(current, proposed);
    }

    private static Pipeline withoutDesiredStates(Pipeline pipeline) {
        return pipeline.withEntities(pipeline.entities().stream()
                .map(entity -> entity.withDesiredState(DesiredState.NEW))
                .toList());
    }

    /** Keeps the commands that arrived during the edit, without extending them to the parts that the edit adds. */
    private static Pipeline withDesiredStatesOf(Pipeline current, Pipeline proposed) {
        EntityIndex before = new EntityIndex(current);
        return proposed.withEntities(proposed.entities().stream()
                .map(entity -> before.withId(entity.id())
                        .map(old -> old.routes().equals(entity.routes())
                                ? old.desiredState()
                                : old.desiredState().widenedBy(gained(parts(current, old), parts(proposed, entity))))
                        .map(entity::withDesiredState)
                        .orElse(entity))
                .toList());
    }

    private static List<DesiredState.Part> gained(List<DesiredState.Part> before, List<DesiredState.Part> after) {
        return after.stream().filter(part -> !before.contains(part)).toList();
    }

    private static List<DesiredState.Part> parts(Pipeline pipeline, Entity entity) {
        return RoutePart.partsOf(pipeline, entity).map(RoutePart::part).toList();
    }
}
