package io.millrace.service.orchestration;

import io.millrace.engine.route.FinishedCopies;
import io.millrace.engine.route.SyncStateTable;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.HoldReasons;
import io.millrace.service.CommandGate;
import io.millrace.store.PipelineStore;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.springframework.stereotype.Service;

/**
 * Turns commands into intents, as far as chains and maintenance allow. What must wait is stored in the same transaction,
 * so a restart or another replica goes on from there.
 */
@Service
public final class Dispatcher implements CommandGate {

    private final PipelineStore pipelines;
    private final DeferredStartStore deferrals;
    private final ChainStore chains;
    private final SyncStateTable work;

    Dispatcher(PipelineStore pipelines, DeferredStartStore deferrals, ChainStore chains, SyncStateTable work) {
        this.pipelines = pipelines;
        this.deferrals = deferrals;
        this.chains = chains;
        this.work = work;
    }

    @Override
    public Pipeline pass(Pipeline pipeline, Set<String> entityIds, UnaryOperator<DesiredState> command) {
        refuseInMaintenance(pipeline.id());
        return change(pipeline, lineup -> lineup.command(entityIds, command));
    }

    /**
     * A document's command. Maintenance does not refuse it, so it takes effect at the exit; and it starts nothing behind
     * those entities, since the document says of each whether it runs.
     */
    public void sendOrDefer(String pipelineId, Set<String> entityIds, UnaryOperator<DesiredState> command) {
        if (!entityIds.isEmpty()) {
            pipelines.update(
                    pipelineId,
                    pipeline -> change(pipeline, lineup -> entityIds.forEach(id -> lineup.tell(id, command))));
        }
    }

    /** The pipeline with its intents as they were commanded, also those that are held back. */
    public Pipeline commanded(Pipeline pipeline) {
        return lineup(pipeline, deferrals.read(pipeline.id())).commanded();
    }

    public HoldReasons waits(Pipeline pipeline) {
        Instant since = deferrals.maintenanceSince(pipeline.id()).orElse(null);
        Map<String, DeferredStart> deferred = deferrals.read(pipeline.id());
        Map<String, List<String>> awaited = new HashMap<>();
        if (deferred.values().stream().anyMatch(DeferredStart::chained)) {
            StartPlan lineup = lineup(pipeline, deferred);
            for (String id : deferred.keySet()) {
                awaited.put(
                        id,
                        lineup.awaitedBy(id).stream().map(Entity::name).sorted().toList());
            }
        }
        return new HoldReasons(since, since == null ? Set.of() : deferred.keySet(), awaited);
    }

    public boolean isInMaintenance(String pipelineId) {
        return deferrals.maintenanceSince(pipelineId).isPresent();
    }

    public void refuseInMaintenance(String pipelineId) {
        if (isInMaintenance(pipelineId)) {
            throw new Problem(
                            Problem.Code.MAINTENANCE,
                            "The pipeline is in maintenance mode, and takes no commands.",
                            "End maintenance first: POST /pipelines/" + pipelineId + "/commands/maintenance/exit.")
                    .exception();
        }
    }

    /** Starts the entities whose turn has come. It looks first, so that a long wait writes nothing. */
    void releaseWaiting(String pipelineId) {
        if (pipelines
                .find(pipelineId)
                .filter(pipeline -> lineup(pipeline, deferrals.read(pipelineId)).release())
                .isPresent()) {
            pipelines.update(pipelineId, this::settle);
        }
    }

    /** For the transaction that stores the pipeline which it returns. */
    Pipeline settle(Pipeline pipeline) {
        return change(pipeline, lineup -> {});
    }

    /** For the transaction that stores the pipeline which it returns. */
    Pipeline change(Pipeline pipeline, Consumer<StartPlan> change) {
        Map<String, DeferredStart> before = deferrals.read(pipeline.id());
        StartPlan lineup = lineup(pipeline, before);
        change.accept(lineup);
        lineup.release();
        Map<String, DeferredStart> after = lineup.deferrals(isInMaintenance(pipeline.id()));
        deferrals.write(pipeline.id(), before, after);
        return lineup.holding(after.keySet());
    }

    private StartPlan lineup(Pipeline pipeline, Map<String, DeferredStart> deferred) {
        FinishedCopies copies = new FinishedCopies(work, pipeline);
        return new StartPlan(pipeline, deferred, chains.read(pipeline.id()), copies::has, copies::hasBegun);
    }
}
