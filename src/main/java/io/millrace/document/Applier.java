package io.millrace.document;

import io.millrace.orchestration.Arrangements;
import io.millrace.orchestration.Dispatcher;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Intent;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.PipelineStore;
import io.millrace.sync.control.WholePipelines;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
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

    /** One transaction has it all, with the commands that it calls for; so a crash cannot lose those. */
    void commit(Provenance provenance, Proposal proposal) {
        pipelines.put(proposal.pipeline(), proposal::sweepingLeftovers, stored -> {
            arrangements.replace(stored.id(), proposal.arrangement());
            documents.save(provenance, proposal.applied());
        });
        settle(provenance.pipelineId());
    }

    /** Sends the commands that are owed. They pass chains and maintenance like anyone's. */
    AppliedStore.Row settle(String pipelineId) {
        AppliedStore.Row row = documents.of(pipelineId);
        Applied.Commands owed = row.applied().owed();
        if (owed.equals(Applied.Commands.NONE)) {
            return row;
        }
        send(pipelineId, owed.holds(), Intent::stop);
        send(pipelineId, owed.starts(), Proposal::resume);
        Applied settled =
                row.applied().owing(Applied.Commands.NONE, row.applied().heldWhileGone());
        documents.save(row.provenance(), settled);
        return new AppliedStore.Row(row.provenance(), settled);
    }

    private void send(String pipelineId, Set<String> entityIds, UnaryOperator<Intent> command) {
        List<String> existing = store.find(pipelineId).stream()
                .flatMap(pipeline -> pipeline.entities().stream())
                .map(Entity::id)
                .filter(entityIds::contains)
                .toList();
        if (!existing.isEmpty()) {
            dispatcher.sendOrDefer(pipelineId, existing, command);
        }
    }
}
