package io.millrace.service.orchestration;

import static io.millrace.model.problem.Fix.action;

import io.millrace.model.pipeline.Command;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.Notifier;
import io.millrace.security.Actor;
import io.millrace.security.Audit;
import io.millrace.store.PipelineStore;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.stereotype.Service;

/**
 * Takes every {@link Command}, from whichever edge. It resolves the selection, refuses commands during maintenance, and
 * stores the result before it returns; the replica that runs the pipeline acts on what is stored.
 */
@Service
public final class CommandService {
    private final PipelineStore pipelines;
    private final GroupStore groups;
    private final DeferredStartService starts;
    private final VerificationService verifications;
    private final Notifier notifier;
    private final Audit audit;

    CommandService(
            PipelineStore pipelines,
            GroupStore groups,
            DeferredStartService starts,
            VerificationService verifications,
            Notifier notifier,
            Audit audit) {
        this.pipelines = pipelines;
        this.groups = groups;
        this.starts = starts;
        this.verifications = verifications;
        this.notifier = notifier;
        this.audit = audit;
    }

    /** Sends a command, and enters it in the audit trail under the actor's name whether or not it is accepted. */
    public Receipt sendAs(Actor actor, String pipelineId, Command command, Selection selection) {
        Audit.Outcome outcome = Audit.Outcome.FAILED;
        try {
            Receipt receipt = send(pipelineId, command, selection);
            outcome = Audit.Outcome.DONE;
            return receipt;
        } finally {
            audit.record(actor, command.action(), pipelineId, String.join(", ", selection.names()), outcome);
        }
    }

    /** Sends a command that is part of something with its own audit entry: a REST or UI request, or a scheduled run. */
    public Receipt send(String pipelineId, Command command, Selection selection) {
        if (command instanceof Command.Comparison comparison) {
            Pipeline pipeline = pipelines.get(pipelineId);
            Set<String> entityIds = accept(pipeline, selection);
            return new Receipt(entityIds.size(), verifications.start(pipeline, entityIds, comparison));
        }
        AtomicInteger reached = new AtomicInteger();
        pipelines.update(pipelineId, pipeline -> {
            Set<String> entityIds = accept(pipeline, selection);
            return starts.replan(pipeline, plan -> reached.set(plan.send((Command.StateChange) command, entityIds)));
        });
        return new Receipt(reached.get(), "");
    }

    /**
     * Sends what a pipeline document asks for. Maintenance does not refuse it, but defers it until maintenance ends. It
     * starts no chained entities, because the document says of each entity whether it runs.
     */
    public void sendFromDocument(String pipelineId, Command.StateChange command, Set<String> entityIds) {
        if (!entityIds.isEmpty()) {
            pipelines.update(
                    pipelineId,
                    pipeline -> starts.replan(pipeline, plan -> entityIds.forEach(id -> plan.apply(command, id))));
        }
    }

    /** Holds the whole pipeline, or resumes exactly what ran before. Doing either twice changes nothing. */
    public void setMaintenance(String pipelineId, boolean on) {
        AtomicBoolean changed = new AtomicBoolean();
        pipelines.update(pipelineId, pipeline -> {
            changed.set(starts.setMaintenance(pipelineId, on));
            return starts.replan(pipeline, plan -> {});
        });
        if (changed.get()) {
            notifier.send(
                    Notifier.Level.INFO,
                    Notifier.Subject.ofPipeline(pipelineId),
                    on
                            ? "Maintenance began: nothing is written to Redis, and changes wait in the journal."
                            : "Maintenance ended: what ran before it goes on.");
        }
    }

    /** Refuses as {@link #send} would, for a caller that changes something else before it sends its command. */
    public void refuseInMaintenance(String pipelineId) {
        if (starts.isInMaintenance(pipelineId)) {
            throw new Problem(
                            Problem.Code.MAINTENANCE,
                            "The pipeline is in maintenance mode, and takes no commands.",
                            Fix.of("{} first.", action(Action.END_MAINTENANCE, pipelineId)))
                    .exception();
        }
    }

    private Set<String> accept(Pipeline pipeline, Selection selection) {
        refuseInMaintenance(pipeline.id());
        return selection.resolve(pipeline, groups.read(pipeline.id()));
    }

    /**
     * The answer to a command that was stored.
     *
     * @param entities how many of the selected entities it applies to
     * @param verificationId empty unless it started a verification
     */
    public record Receipt(int entities, String verificationId) {}
}
