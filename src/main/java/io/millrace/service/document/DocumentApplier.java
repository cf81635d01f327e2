package io.millrace.service.document;

import io.millrace.model.pipeline.Command;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.service.PipelineAssembler;
import io.millrace.service.orchestration.CommandService;
import io.millrace.service.orchestration.DeferredStartService;
import io.millrace.service.orchestration.OrchestrationService;
import io.millrace.store.PipelineStore;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Stores proposals. The caller holds the pipeline's lock. */
@Component
final class DocumentApplier {
    private final PipelineStore store;
    private final PipelineAssembler pipelines;
    private final AppliedDocumentStore documents;
    private final OrchestrationService arrangements;
    private final DeferredStartService starts;
    private final CommandService commands;

    DocumentApplier(
            PipelineStore store,
            PipelineAssembler pipelines,
            AppliedDocumentStore documents,
            OrchestrationService arrangements,
            DeferredStartService starts,
            CommandService commands) {
        this.store = store;
        this.pipelines = pipelines;
        this.documents = documents;
        this.arrangements = arrangements;
        this.starts = starts;
        this.commands = commands;
    }

    /** With the intents that the user commanded; one with nothing in it if there is none. */
    Pipeline current(String pipelineId) {
        return store.find(pipelineId)
                .map(starts::commanded)
                .orElse(new Pipeline(pipelineId, "", "", List.of(), List.of(), Map.of()));
    }

    /** In one transaction, with the commands that it calls for. Those wait for chains and maintenance like anyone's. */
    void commit(DocumentOrigin provenance, DocumentPlan proposal) {
        pipelines.put(proposal.pipeline(), proposal::sweepingLeftovers, stored -> {
            arrangements.replace(stored.id(), proposal.arrangement());
            documents.save(provenance, proposal.applied());
            commands.sendFromDocument(stored.id(), new Command.Hold(), proposal.holds());
            commands.sendFromDocument(stored.id(), new Command.Resume(), proposal.starts());
        });
    }

    void holdAsGone(AppliedDocumentStore.Row row) {
        DocumentOrigin was = row.provenance();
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
