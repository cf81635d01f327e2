package io.millrace.document;

import io.millrace.orchestration.Arrangements;
import io.millrace.orchestration.Dispatcher;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Intent;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.PipelineStore;
import io.millrace.sync.control.WholePipelines;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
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

    /** In one transaction, with the commands that it calls for. Those pass chains and maintenance like anyone's. */
    void commit(Provenance provenance, Proposal proposal) {
        pipelines.put(proposal.pipeline(), proposal::sweepingLeftovers, stored -> {
            arrangements.replace(stored.id(), proposal.arrangement());
            documents.save(provenance, proposal.applied());
            send(stored.id(), proposal.holds(), Intent::stop);
            // A chain starts those behind an entity with it, but the document has the last word.
            Set<String> toStayHeld = new HashSet<>(proposal.applied().held());
            toStayHeld.removeAll(running(stored.id()));
            toStayHeld.removeAll(proposal.starts());
            send(stored.id(), proposal.starts(), Proposal::resume);
            toStayHeld.retainAll(running(stored.id()));
            send(stored.id(), toStayHeld, Intent::stop);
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
            send(id, running, Intent::stop);
            return store.get(id);
        });
    }

    private Set<String> running(String pipelineId) {
        return current(pipelineId).entities().stream()
                .filter(Exporter::runs)
                .map(Entity::id)
                .collect(Collectors.toSet());
    }

    /** To none, where the dispatcher would take none for all. */
    private void send(String pipelineId, Set<String> entityIds, UnaryOperator<Intent> command) {
        if (!entityIds.isEmpty()) {
            dispatcher.sendOrDefer(pipelineId, entityIds, command);
        }
    }
}
