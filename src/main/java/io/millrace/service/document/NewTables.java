package io.millrace.service.document;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.status.Notifier;
import io.millrace.service.PipelineEditor;
import io.millrace.service.orchestration.OrchestrationService;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.validation.EntityPlan;
import io.millrace.service.validation.EntityValidator;
import io.millrace.store.PipelineStore;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Gives an entity to each table that a pattern with {@code followNewTables} has come to match. */
@Component
final class NewTables {
    private final PipelineStore store;
    private final PipelineEditor editor;
    private final EntityValidator validator;
    private final AppliedDocumentStore documents;
    private final OrchestrationService orchestrations;
    private final DocumentApplier applier;
    private final Notifier notifier;
    /** The skipped tables of each pipeline. A table that cannot be used is tried at every look, but reported once. */
    private final Map<String, Set<TableName>> skipped = new ConcurrentHashMap<>();

    NewTables(
            PipelineStore store,
            PipelineEditor editor,
            EntityValidator validator,
            AppliedDocumentStore documents,
            OrchestrationService orchestrations,
            DocumentApplier applier,
            Notifier notifier) {
        this.store = store;
        this.editor = editor;
        this.validator = validator;
        this.documents = documents;
        this.orchestrations = orchestrations;
        this.applier = applier;
        this.notifier = notifier;
    }

    void look(String pipelineId) {
        // The first look takes no lock: there is seldom anything new, and a source may take long to answer.
        if (plan(pipelineId).isPresent()) {
            editor.exclusively(pipelineId, () -> {
                DocumentOrigin origin = documents.of(pipelineId).origin();
                plan(pipelineId).ifPresent(documentPlan -> {
                    applier.commit(origin, documentPlan);
                    documentPlan.warnings().forEach(news -> notifyUsers(pipelineId, Notifier.Level.INFO, news));
                });
                return true;
            });
        }
    }

    private Optional<DocumentPlan> plan(String pipelineId) {
        AppliedDocumentStore.Row row = documents.of(pipelineId);
        AppliedDocument last = row.applied();
        Pipeline current = applier.current(pipelineId);
        if (row.origin().gone() || last.followed().isEmpty() || current.agents().isEmpty()) {
            return Optional.empty();
        }
        Set<TableName> known = new HashSet<>(last.tables());
        current.entities().forEach(entity -> known.add(entity.table()));
        Map<String, String> targetIds = TargetNames.ids(current);
        EntityPlan plan = validator.plan(
                current,
                last.followed().stream()
                        .map(pattern -> TargetNames.draft(pattern.entry(), targetIds))
                        .toList(),
                known);
        warnOfSkipped(pipelineId, plan.skipped());
        // A planned entity with a known id only has the name of an entity on another table, and must not replace it.
        Set<String> ids = current.entities().stream().map(Entity::id).collect(Collectors.toSet());
        List<Entity> found = plan.entities().stream()
                .filter(entity -> !ids.contains(entity.id()))
                .toList();
        if (found.isEmpty()) {
            return Optional.empty();
        }
        List<EntitySpec> patterns = last.followed().stream()
                .map(AppliedDocument.FollowedPattern::entry)
                .toList();
        EntityReconciler reconciler =
                new EntityReconciler(current, last, !row.origin().file().isEmpty());
        reconciler.keepAll();
        found.forEach(entity -> reconciler.takeLater(entity, patterns.get(plan.originOf(entity))));
        Pipeline proposed = current.withEntities(reconciler.entities());
        DocumentExporter exporter = new DocumentExporter(proposed);
        List<AppliedDocument.FollowedPattern> followed = last.followed().stream()
                .map(pattern -> reconciler.followed(pattern.entry(), pattern.made(), exporter))
                .toList();
        return Optional.of(reconciler.documentPlan(
                proposed,
                orchestrations.read(store.get(pipelineId)),
                reconciler.applied(proposed, last.digest(), last.run(), followed, known, last.exclusions()),
                List.of("followNewTables added "
                        + found.stream().map(Entity::name).toList() + ".")));
    }

    private void warnOfSkipped(String pipelineId, List<EntityPlan.Skipped> now) {
        Set<TableName> reported = skipped.getOrDefault(pipelineId, Set.of());
        skipped.put(pipelineId, now.stream().map(EntityPlan.Skipped::table).collect(Collectors.toSet()));
        now.stream()
                .filter(table -> !reported.contains(table.table()))
                .forEach(table -> notifyUsers(
                        pipelineId,
                        Notifier.Level.WARNING,
                        "followNewTables passes over " + table.table() + " for now: " + table.reason()));
    }

    private void notifyUsers(String pipelineId, Notifier.Level level, String message) {
        notifier.send(level, Notifier.Subject.ofPipeline(pipelineId), message);
    }
}
