package io.millrace.service.document;

import io.millrace.model.pipeline.Command;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.service.PipelineEditor;
import io.millrace.service.orchestration.CommandService;
import io.millrace.service.orchestration.DeferredStartService;
import io.millrace.service.orchestration.OrchestrationService;
import io.millrace.store.PipelineStore;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Stores a {@link DocumentPlan}. The caller holds the pipeline's lock. */
@Component
final class DocumentApplier {
    private final PipelineStore store;
    private final PipelineEditor editor;
    private final AppliedDocumentStore documents;
    private final OrchestrationService orchestrations;
    private final DeferredStartService starts;
    private final CommandService commands;

    DocumentApplier(
            PipelineStore store,
            PipelineEditor editor,
            AppliedDocumentStore documents,
            OrchestrationService orchestrations,
            DeferredStartService starts,
            CommandService commands) {
        this.store = store;
        this.editor = editor;
        this.documents = documents;
        this.orchestrations = orchestrations;
        this.starts = starts;
        this.commands = commands;
    }

    /** Returns the pipeline with the desired states that the user commanded, or an empty one if it does not exist. */
    Pipeline current(String pipelineId) {
        return store.find(pipelineId)
                .map(starts::commanded)
                .orElse(new Pipeline(pipelineId, "", "", List.of(), List.of(), Map.of()));
    }

    /**
     * Stores the plan and sends its commands in one transaction. They wait for chains and maintenance like any others.
     */
    void commit(DocumentOrigin origin, DocumentPlan documentPlan) {
        editor.put(documentPlan.pipeline(), documentPlan::sweepingLeftovers, stored -> {
            orchestrations.replace(stored.id(), documentPlan.orchestration());
            documents.save(origin, documentPlan.applied());
            commands.sendFromDocument(stored.id(), new Command.Hold(), documentPlan.holds());
            commands.sendFromDocument(stored.id(), new Command.Resume(), documentPlan.starts());
        });
    }

    void holdAsGone(AppliedDocumentStore.Row row) {
        DocumentOrigin was = row.origin();
        String id = was.pipelineId();
        store.atomically(() -> {
            Set<String> running = running(id);
            documents.save(
                    new DocumentOrigin(id, was.file(), was.fingerprint(), true),
                    row.applied().goneWith(running));
            commands.sendFromDocument(id, new Command.Hold(), running);
            return store.get(id);
        });
    }

    private Set<String> running(String pipelineId) {
        return current(pipelineId).entities().stream()
                .filter(DocumentExporter::runs)
                .map(Entity::id)
                .collect(Collectors.toSet());
    }
}
