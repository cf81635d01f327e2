package io.millrace.service.document;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Intent;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.service.WholePipelines;
import io.millrace.service.orchestration.Arrangements;
import io.millrace.service.orchestration.Dispatcher;
import io.millrace.store.PipelineStore;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** Stores proposals. The caller holds the pipeline's lock. */
@Component
final class Applier {
    private final PipelineStore store;
    private final WholePipelines pipelines;
    private final AppliedStore documents;
    private final Arrangements arrangements;
    private final Dispatcher dispatcher;

    Applier(
            PipelineStore store,
            WholePipelines pipelines,
            AppliedStore documents,
            Arrangements arrangements,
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
    void commit(Provenance provenance, Proposal proposal) {
        pipelines.put(proposal.pipeline(), proposal::sweepingLeftovers, stored -> {
            arrangements.replace(stored.id(), proposal.arrangement());
            documents.save(provenance, proposal.applied());
            dispatcher.sendOrDefer(stored.id(), proposal.holds(), Intent::stop);
            dispatcher.sendOrDefer(stored.id(), proposal.starts(), Proposal::resume);
        });
    }

    void holdAsGone(AppliedStore.Row row) {
        Provenance was = row.provenance();
        String id = was.pipelineId();
        store.atomically(() -> {
            Set<String> running = running(id);
            documents.save(
                    new Provenance(id, was.file(), was.fingerprint(), true),
                    row.applied().goneWith(running));
            dispatcher.sendOrDefer(id, running, Intent::stop);
            return store.get(id);
        });
    }

    private Set<String> running(String pipelineId) {
        return current(pipelineId).entities().stream()
                .filter(Exporter::runs)
                .map(Entity::id)
                .collect(Collectors.toSet());
    }
}
