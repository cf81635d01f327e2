package io.millrace.service.orchestration;

import io.millrace.model.pipeline.Command;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.DesiredState.Mode;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Works out, without I/O, what a pipeline's entities were told to do and which of them must wait. The workers know
 * nothing of waiting: an entity that waits is stored as held, with a {@link DeferredStart} beside it.
 */
final class StartPlan {

    private final Pipeline stored;
    private final ChainGraph chains;
    private final Predicate<Entity> hasCopy;
    private final Predicate<Entity> hasRun;
    private final Map<String, Entity> commanded = new LinkedHashMap<>();
    private final Set<String> chained = new HashSet<>();

    StartPlan(
            Pipeline stored,
            Map<String, DeferredStart> deferredStarts,
            ChainGraph chains,
            Predicate<Entity> hasCopy,
            Predicate<Entity> hasRun) {
        this.stored = stored;
        this.chains = chains;
        this.hasCopy = hasCopy;
        this.hasRun = hasRun;
        for (Entity entity : stored.entities()) {
            DeferredStart deferredStart = deferredStarts.get(entity.id());
            commanded.put(entity.id(), deferredStart == null ? entity : inMode(entity, deferredStart.mode()));
            if (deferredStart != null && deferredStart.chained()) {
                chained.add(entity.id());
            }
        }
    }

    Pipeline commanded() {
        return stored.withEntities(List.copyOf(commanded.values()));
    }

    /**
     * Applies the command, and returns how many entities took it. Starting an entity also starts those chained behind
     * it that never ran; one that ran and is held stays held.
     */
    int send(Command.StateChange command, Set<String> entityIds) {
        List<String> reached = entityIds.stream()
                .filter(id -> !(command instanceof Command.Recopy && isCopying(id)))
                .toList();
        Deque<String> started = new ArrayDeque<>();
        for (String id : reached) {
            if (apply(command, id)) {
                started.add(id);
            }
        }
        Map<String, List<String>> followers = chains.followers();
        while (!started.isEmpty()) {
            for (String follower : followers.getOrDefault(started.pop(), List.of())) {
                if (!entity(follower).desiredState().isActive() && !hasRun.test(entity(follower))) {
                    apply(new Command.Start(), follower);
                    started.add(follower);
                }
            }
        }
        return reached.size();
    }

    /** Ends the wait of each entity whose predecessors have all been copied, and returns whether there was any. */
    boolean release() {
        boolean released = chained.removeIf(id -> chains.after(id).isEmpty());
        for (String id : chains.inOrder()) {
            if (chained.contains(id) && awaitedBy(id).isEmpty()) {
                released |= chained.remove(id);
            }
        }
        return released;
    }

    /** Returns the predecessors whose copies the entity still waits for. */
    List<Entity> awaitedBy(String entityId) {
        if (!chained.contains(entityId)) {
            return List.of();
        }
        // Outside a transaction, a link may name an entity that was added since the pipeline was read.
        return chains.after(entityId).stream()
                .filter(commanded::containsKey)
                .map(this::entity)
                .filter(earlier -> !isCopied(earlier))
                .toList();
    }

    /** Returns whether the entity has a copy under way, or waits to begin one. */
    private boolean isCopying(String entityId) {
        Entity entity = entity(entityId);
        return entity.desiredState().isActive() && !isCopied(entity);
    }

    Map<String, DeferredStart> deferredStarts(boolean inMaintenance) {
        Map<String, DeferredStart> deferredStarts = new HashMap<>();
        commanded.forEach((id, entity) -> {
            if (entity.desiredState().isActive() && (inMaintenance || chained.contains(id))) {
                deferredStarts.put(id, new DeferredStart(entity.desiredState().mode(), chained.contains(id)));
            }
        });
        return deferredStarts;
    }

    /**
     * Returns the pipeline as the workers see it, with the deferred entities held. An entity that has yet to run stays
     * new, so that the source is not set up for it.
     */
    Pipeline forWorkers(Set<String> deferred) {
        return stored.withEntities(stored.entities().stream()
                .map(before -> {
                    Entity entity = entity(before.id());
                    return entity.desiredState().isActive() && !deferred.contains(entity.id())
                            ? entity
                            : inMode(
                                    entity,
                                    new Command.Hold()
                                            .applyTo(before.desiredState())
                                            .mode());
                })
                .toList());
    }

    /** Applies the command to that entity alone, and returns whether the entity now starts or starts afresh. */
    boolean apply(Command.StateChange command, String id) {
        DesiredState before = entity(id).desiredState();
        DesiredState after = command.applyTo(before);
        if (after.request() == before.request() && isToBeginWithoutCopy(entity(id))) {
            after = after.copying(false);
        }
        commanded.put(id, entity(id).withDesiredState(after));
        boolean starts = after.isActive() && (!before.isActive() || after.request() != before.request());
        if (starts) {
            chained.add(id);
        } else if (!after.isActive()) {
            chained.remove(id);
        }
        return starts;
    }

    /**
     * Returns whether a document holds the entity and says to start it without a copy. Only a command that asks for a
     * copy overrules that.
     */
    private boolean isToBeginWithoutCopy(Entity entity) {
        DesiredState desiredState = entity.desiredState();
        return !desiredState.withCopy() && !desiredState.isActive() && !entity.snapshotOnly() && !hasRun.test(entity);
    }

    private boolean isCopied(Entity entity) {
        return !chained.contains(entity.id()) && hasCopy.test(entity);
    }

    private Entity entity(String id) {
        return Objects.requireNonNull(commanded.get(id));
    }

    private static Entity inMode(Entity entity, Mode mode) {
        return entity.withDesiredState(entity.desiredState().inMode(mode));
    }

    /**
     * The start of an entity that must wait. It keeps only the mode: the rest of the desired state stays with the
     * entity, where a change of configuration can still amend it.
     *
     * @param chained whether the entity waits for a predecessor's copy, and not only for the end of maintenance
     */
    record DeferredStart(DesiredState.Mode mode, boolean chained) {}
}
