package io.millrace.service;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.EntityIndex;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.Refusal;
import io.millrace.model.status.Notifier;
import io.millrace.service.validation.EntityDraft;
import io.millrace.service.validation.EntityPlan;
import io.millrace.service.validation.EntityValidator;
import io.millrace.store.PipelineStore;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.springframework.stereotype.Service;

@Service
public final class EntityService {
    private final PipelineStore store;
    private final PipelineEditor editor;
    private final EntityValidator validator;
    private final Notifier notifier;

    EntityService(PipelineStore store, PipelineEditor editor, EntityValidator validator, Notifier notifier) {
        this.store = store;
        this.editor = editor;
        this.validator = validator;
        this.notifier = notifier;
    }

    public static Entity find(Pipeline pipeline, String idOrName) {
        return new EntityIndex(pipeline).get(idOrName);
    }

    /** Creates and updates entities, all or none. It starts nothing, and an updated entity keeps its desired state. */
    public EntityPlan save(String pipelineId, List<EntityDraft> drafts) {
        AtomicReference<EntityPlan> result = new AtomicReference<>();
        editor.edit(pipelineId, pipeline -> {
            EntityPlan planned = validator.plan(pipeline, drafts);
            result.set(planned);
            return planned.pipeline();
        });
        EntityPlan plan = Objects.requireNonNull(result.get());
        if (!plan.skipped().isEmpty()) {
            notifier.send(
                    Notifier.Level.WARNING,
                    Notifier.Subject.ofPipeline(pipelineId),
                    "A pattern passed over tables that it cannot use: "
                            + plan.skipped().stream()
                                    .map(EntityPlan.Skipped::table)
                                    .toList()
                            + ". Save one by its name to see why.");
        }
        return plan;
    }

    /** Refuses what {@link #save} would refuse, and changes nothing. */
    public EntityPlan validate(String pipelineId, List<EntityDraft> drafts) {
        Pipeline pipeline = store.get(pipelineId);
        EntityPlan plan = validator.plan(pipeline, drafts);
        editor.checkKeys(plan.pipeline(), pipeline);
        return plan;
    }

    /** Deletes the entities, all or none. Their data stays in Redis. */
    public void delete(String pipelineId, Collection<String> idsOrNames) {
        editor.edit(pipelineId, pipeline -> {
            Set<String> ids = new EntityIndex(pipeline).idsOf(idsOrNames);
            return pipeline.withEntities(pipeline.entities().stream()
                    .filter(entity -> !ids.contains(entity.id()))
                    .toList());
        });
    }

    /** Sets {@code snapshotWriters} on many entities at once, without asking any server. */
    public void setSnapshotWriters(String pipelineId, Set<String> entityIds, long writers) {
        if (Setting.SNAPSHOT_WRITERS.type().parse(Long.toString(writers)).isEmpty()) {
            throw Refusal.invalid("A copy cannot have " + writers + " writers.", "Give a number from 1 to 10.");
        }
        editor.edit(
                pipelineId,
                pipeline -> pipeline.withEntities(pipeline.entities().stream()
                        .map(entity -> entityIds.contains(entity.id())
                                ? entity.withRoutes(entity.routes().stream()
                                        .map(route -> withWriters(pipeline, route, writers))
                                        .toList())
                                : entity)
                        .toList()));
    }

    private static Route withWriters(Pipeline pipeline, Route route, long writers) {
        if (!pipeline.agent(route.targetId()).kind().settings().contains(Setting.SNAPSHOT_WRITERS)) {
            return route;
        }
        return new Route(
                route.targetId(),
                route.naming(),
                route.mapping(),
                route.allowedOperations(),
                route.settings().with(Setting.SNAPSHOT_WRITERS, writers),
                route.outputs());
    }
}
