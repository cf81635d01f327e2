package io.millrace.service.document;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.status.Notifier;
import io.millrace.service.PipelineAssembler;
import io.millrace.service.orchestration.OrchestrationService;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.validation.EntityPlan;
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
    private final PipelineAssembler pipelines;
    private final AppliedDocumentStore documents;
    private final OrchestrationService arrangements;
    private final DocumentApplier applier;
    private final Notifier notifier;
    /** By pipeline. A table that cannot be used is tried again and again, and told of once. */
    private final Map<String, Set<TableName>> skipped = new ConcurrentHashMap<>();

    NewTables(
            PipelineStore store,
            PipelineAssembler pipelines,
            AppliedDocumentStore documents,
            OrchestrationService arrangements,
            DocumentApplier applier,
            Notifier notifier) {
        this.store = store;
        this.pipelines = pipelines;
        this.documents = documents;
        this.arrangements = arrangements;
        this.applier = applier;
        this.notifier = notifier;
    }

    void look(String pipelineId) {
        // Without the lock at first: there is seldom anything new, and a source may take long to answer.
        if (propose(pipelineId).isPresent()) {
            pipelines.exclusively(pipelineId, () -> {
                DocumentOrigin provenance = documents.of(pipelineId).provenance();
                propose(pipelineId).ifPresent(proposal -> {
                    applier.commit(provenance, proposal);
                    proposal.warnings().forEach(news -> tell(pipelineId, Notifier.Level.INFO, news));
                });
                return true;
            });
        }
    }

    private Optional<DocumentPlan> propose(String pipelineId) {
        AppliedDocumentStore.Row row = documents.of(pipelineId);
        AppliedDocument last = row.applied();
        Pipeline current = applier.current(pipelineId);
        if (row.provenance().gone()
                || last.followed().isEmpty()
                || current.agents().isEmpty()) {
            return Optional.empty();
        }
        Set<TableName> known = new HashSet<>(last.tables());
        current.entities().forEach(entity -> known.add(entity.table()));
        Map<String, String> targetIds = TargetNames.ids(current);
        EntityPlan plan = pipelines.plan(
                current,
                last.followed().stream()
                        .map(pattern -> TargetNames.draft(pattern.entry(), targetIds))
                        .toList(),
                known);
        tellOfSkipped(pipelineId, plan.skipped());
        // One that has an id of the pipeline's has only the name of an entity on another table.
        Set<String> ids = current.entities().stream().map(Entity::id).collect(Collectors.toSet());
        List<Entity> found = plan.entities().stream()
                .filter(entity -> !ids.contains(entity.id()))
                .toList();
        if (found.isEmpty()) {
            return Optional.empty();
        }
        List<EntitySpec> patterns =
                last.followed().stream().map(AppliedDocument.Followed::entry).toList();
        EntityReconciler roster =
                new EntityReconciler(current, last, !row.provenance().file().isEmpty());
        roster.keepAll();
        found.forEach(entity -> roster.takeLater(entity, patterns.get(plan.originOf(entity))));
        Pipeline proposed = current.withEntities(roster.entities());
        DocumentExporter exporter = new DocumentExporter(proposed);
        List<AppliedDocument.Followed> followed = last.followed().stream()
                .map(pattern -> roster.followed(pattern.entry(), pattern.made(), exporter))
                .toList();
        return Optional.of(roster.proposal(
                proposed,
                arrangements.read(store.get(pipelineId)),
                roster.applied(proposed, last.digest(), last.run(), followed, known),
                List.of("followNewTables added "
                        + found.stream().map(Entity::name).toList() + ".")));
    }

    private void tellOfSkipped(String pipelineId, List<EntityPlan.Skipped> now) {
        Set<TableName> told = skipped.getOrDefault(pipelineId, Set.of());
        skipped.put(pipelineId, now.stream().map(EntityPlan.Skipped::table).collect(Collectors.toSet()));
        now.stream()
                .filter(table -> !told.contains(table.table()))
                .forEach(table -> tell(
                        pipelineId,
                        Notifier.Level.WARNING,
                        "followNewTables passes over " + table.table() + " for now: " + table.reason()));
    }

    private void tell(String pipelineId, Notifier.Level level, String message) {
        notifier.send(level, Notifier.Subject.ofPipeline(pipelineId), message);
    }
}
