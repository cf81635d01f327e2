package io.millrace.service.document;

import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.service.PipelineAssembler;
import io.millrace.service.orchestration.Dispatcher;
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
    private final Dispatcher dispatcher;

    DocumentApplier(
            PipelineStore store,
            PipelineAssembler pipelines,
            AppliedDocumentStore documents,
            OrchestrationService arrangements,
            Dispatcher dispatcher) {
        this.store = store;
        this.pipelines = pipelines;
        this.documents = documents;
        this.arrangements = arrangements;
        this.dispatcher = dispatcher;
    }

    /** With the intents that the user commanded; one with nothing in it if there is none. */
    Pipeline current(String pipelineId) {
        return store.find(pipelineId)
                .map(dispatcher::commanded)
                .orElse(new Pipeline(pipelineId, "", "", List.of(), List.of(), Map.of()));
    }

    /** In one transaction, with the commands that it calls for. Those wait for chains and maintenance like anyone's. */
    void commit(DocumentOrigin provenance, DocumentPlan proposal) {
        pipelines.put(proposal.pipeline(), proposal::sweepingLeftovers, stored -> {
            arrangements.replace(stored.id(), proposal.arrangement());
            documents.save(provenance, proposal.applied());
            dispatcher.sendOrDefer(stored.id(), proposal.holds(), DesiredState::stop);
            dispatcher.sendOrDefer(stored.id(), proposal.starts(), DocumentPlan::resume);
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
            dispatcher.sendOrDefer(id, running, DesiredState::stop);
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
