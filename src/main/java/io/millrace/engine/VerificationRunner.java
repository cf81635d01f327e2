package io.millrace.engine;

import static io.millrace.model.problem.Fix.action;

import io.millrace.engine.verify.Verification;
import io.millrace.engine.verify.VerificationStore;
import io.millrace.engine.verify.VerificationStore.Open;
import io.millrace.model.pipeline.Command;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.VerificationReport;
import io.millrace.store.Lease;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.stereotype.Component;

/**
 * Runs the verifications of this replica's pipelines, and keeps their reports in the store. Only the scheduler's thread
 * uses an instance.
 */
@Component
public class VerificationRunner {
    private static final Problem NOTHING_TO_COMPARE = new Problem(
            Problem.Code.CONFLICT,
            "None of these entities has been started, or has mirrored outputs or a stream to compare.",
            Fix.of("{} first.", action(Action.START)));

    private static final Problem INTERRUPTED = new Problem(
            Problem.Code.CONFLICT,
            "The verification was cut short, because its pipeline was restarted or moved to another replica.",
            "Start another.");

    private final VerificationStore store;
    private final PipelineRunners runners;
    private final Map<String, Verification> byPipeline = new HashMap<>();

    VerificationRunner(VerificationStore store, PipelineRunners runners) {
        this.store = store;
        this.runners = runners;
    }

    /** Refuses a verification that would find no route to compare. */
    public static void requireComparable(Pipeline pipeline, Set<String> entityIds) {
        if (!PipelineRunner.canVerify(pipeline, entityIds)) {
            throw NOTHING_TO_COMPARE.exception();
        }
    }

    List<Open> open() {
        return store.open();
    }

    /**
     * Starts or cancels the open verifications of the held pipelines, and stores their current reports.
     *
     * @param onEnd called on another thread, once a final report is ready to be stored
     */
    void serve(List<Open> open, Map<String, Lease> held, Runnable onEnd) {
        byPipeline.keySet().retainAll(open.stream().map(Open::pipelineId).toList());
        for (Open asked : open) {
            Lease lease = held.get(asked.pipelineId());
            if (lease != null && lease.isHeld()) {
                serve(asked, lease, onEnd);
            }
        }
    }

    boolean isBusy(String pipelineId) {
        return byPipeline.containsKey(pipelineId);
    }

    /**
     * Cancels the pipeline's verification without storing a report. The pipeline's next owner reports it as
     * interrupted.
     */
    void abandon(String pipelineId) {
        Verification verification = byPipeline.remove(pipelineId);
        if (verification != null) {
            verification.cancel();
        }
    }

    void forget(String pipelineId, Lease lease) {
        store.forget(pipelineId, lease);
    }

    private void serve(Open asked, Lease lease, Runnable onEnd) {
        Verification verification = byPipeline.get(asked.pipelineId());
        VerificationReport report;
        if (verification == null || !verification.report().id().equals(asked.id())) {
            report = begin(asked, onEnd);
        } else {
            if (asked.cancelled()) {
                verification.cancel();
            }
            report = verification.report();
        }
        store.save(asked.pipelineId(), report, lease);
    }

    private VerificationReport begin(Open asked, Runnable onEnd) {
        VerificationStore.Stored stored =
                store.find(asked.pipelineId(), asked.id()).orElse(null);
        if (stored == null) {
            return VerificationReport.empty(asked.id()).failed(INTERRUPTED);
        }
        Command.Comparison command = stored.request().command();
        Set<String> entityIds = stored.request().entityIds();
        // A redo is owed until it is done, so it begins again after a restart, and waits for a copy that is under way.
        boolean isOwed = command instanceof Command.RedoRows && !asked.cancelled();
        if (asked.begun() && !(command instanceof Command.RedoRows)) {
            return stored.report().failed(INTERRUPTED);
        }
        PipelineRunner runner = runners.find(asked.pipelineId()).orElse(null);
        if (runner == null) {
            return isOwed ? stored.report() : stored.report().failed(NOTHING_TO_COMPARE);
        }
        Set<String> held = runner.held(entityIds);
        if (isOwed && (runner.owesCopy(entityIds) || (asked.begun() && !held.isEmpty()))) {
            return stored.report();
        }
        Verification verification =
                Verification.of(asked.id(), command, () -> !held.containsAll(runner.held(entityIds)));
        if (asked.cancelled()) {
            verification.cancel();
        }
        if (!runner.verify(entityIds, verification, onEnd)) {
            return stored.report().failed(NOTHING_TO_COMPARE);
        }
        byPipeline.put(asked.pipelineId(), verification);
        return verification.report();
    }
}
