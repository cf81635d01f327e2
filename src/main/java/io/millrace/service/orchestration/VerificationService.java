package io.millrace.service.orchestration;

import static io.millrace.model.problem.Fix.action;

import io.millrace.engine.PipelineScheduler;
import io.millrace.engine.VerificationRunner;
import io.millrace.engine.verify.VerificationStore;
import io.millrace.model.pipeline.Command;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Refusal;
import io.millrace.model.status.VerificationReport;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.springframework.stereotype.Service;

/**
 * Starts verifications, one at a time for each pipeline, and reads their reports. Any replica can do so through the
 * store; the replica that owns the pipeline runs them.
 */
@Service
public final class VerificationService {
    private static final int RECENT = 10;

    private final VerificationStore store;
    private final PipelineScheduler scheduler;
    private final RowSelectionCheck selections;

    VerificationService(VerificationStore store, PipelineScheduler scheduler, RowSelectionCheck selections) {
        this.selections = selections;
        this.store = store;
        this.scheduler = scheduler;
    }

    /** Returns the new verification's id. */
    String start(Pipeline pipeline, Set<String> entityIds, Command.Comparison command) {
        VerificationRunner.requireComparable(pipeline, entityIds);
        if (!command.where().isEmpty()) {
            selections.require(command.where(), pipeline, entityIds);
        }
        String pipelineId = pipeline.id();
        VerificationStore.Request request = VerificationStore.Request.of(entityIds, command);
        while (true) {
            String id = UUID.randomUUID().toString().substring(0, 8);
            if (store.add(pipelineId, request, VerificationReport.empty(id))) {
                scheduler.wake();
                return id;
            }
            // The store refused because a verification is open. If that one has ended meanwhile, the loop tries again.
            for (VerificationStore.Open earlier : store.open()) {
                if (earlier.pipelineId().equals(pipelineId)) {
                    throw Refusal.conflict(
                            "The verification " + earlier.id() + " of this pipeline is still running.",
                            Fix.of(
                                    "Wait until it has ended, or {}.",
                                    action(Action.CANCEL_VERIFICATION, pipelineId, earlier.id())));
                }
            }
        }
    }

    /** Returns a verification's report. While the verification runs, the counts are up to a second old. */
    public VerificationReport report(String pipelineId, String id) {
        return store.find(pipelineId, id)
                .orElseThrow(() -> Refusal.notFound(
                        "This pipeline has no verification " + Refusal.quote(id) + ".",
                        "The last " + VerificationStore.KEPT
                                + " reports are kept; the notifications keep their outcome."))
                .report();
    }

    /** Returns the latest verifications, newest first. */
    public List<Run> recent(String pipelineId) {
        return store.recent(pipelineId, RECENT).stream()
                .map(stored -> new Run(
                        stored.askedAt(),
                        stored.request().repair(),
                        stored.request().entityIds().size(),
                        stored.report()))
                .toList();
    }

    public void cancel(String pipelineId, String id) {
        store.cancel(pipelineId, report(pipelineId, id).id());
        scheduler.wake();
    }

    /** @param entities how many it was asked to compare */
    public record Run(Instant startedAt, boolean repair, int entities, VerificationReport report) {}
}
