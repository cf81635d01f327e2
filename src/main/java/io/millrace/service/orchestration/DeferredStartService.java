package io.millrace.service.orchestration;

import io.millrace.engine.route.FinishedCopies;
import io.millrace.engine.route.SyncStateTable;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.status.HoldReasons;
import io.millrace.service.orchestration.StartPlan.DeferredStart;
import io.millrace.store.PipelineStore;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.springframework.stereotype.Service;

/**
 * Holds back the entities that must wait for a chain or for the end of maintenance, and releases them. The wait is
 * stored in the transaction of the command, so that a restart or another replica goes on from there.
 */
@Service
public final class DeferredStartService {
    private final PipelineStore pipelines;
    private final DeferredStartStore deferredStarts;
    private final ChainStore chains;
    private final SyncStateTable syncStates;

    DeferredStartService(
            PipelineStore pipelines, DeferredStartStore deferredStarts, ChainStore chains, SyncStateTable syncStates) {
        this.pipelines = pipelines;
        this.deferredStarts = deferredStarts;
        this.chains = chains;
        this.syncStates = syncStates;
    }

    /** Returns the pipeline with its desired states as they were commanded, also for the entities that wait. */
    public Pipeline commanded(Pipeline pipeline) {
        return plan(pipeline, deferredStarts.read(pipeline.id())).commanded();
    }

    public HoldReasons holdReasons(Pipeline pipeline) {
        Instant since = deferredStarts.maintenanceSince(pipeline.id()).orElse(null);
        Map<String, DeferredStart> deferred = deferredStarts.read(pipeline.id());
        Map<String, List<String>> awaited = new HashMap<>();
        if (deferred.values().stream().anyMatch(DeferredStart::chained)) {
            StartPlan plan = plan(pipeline, deferred);
            for (String id : deferred.keySet()) {
                awaited.put(
                        id,
                        plan.awaitedBy(id).stream().map(Entity::name).sorted().toList());
            }
        }
        return new HoldReasons(since, since == null ? Set.of() : deferred.keySet(), awaited);
    }

    public boolean isInMaintenance(String pipelineId) {
        return deferredStarts.maintenanceSince(pipelineId).isPresent();
    }

    /** Returns whether that changed anything. The caller must {@link #replan} in the same transaction. */
    boolean setMaintenance(String pipelineId, boolean on) {
        return deferredStarts.setMaintenance(pipelineId, on);
    }

    /** Starts the entities whose predecessors have been copied. It checks first, so that a long wait writes nothing. */
    void releaseWaiting(String pipelineId) {
        if (pipelines
                .find(pipelineId)
                .filter(pipeline ->
                        plan(pipeline, deferredStarts.read(pipelineId)).release())
                .isPresent()) {
            pipelines.update(pipelineId, pipeline -> replan(pipeline, plan -> {}));
        }
    }

    /** Changes the plan and stores who waits. The caller must store the returned pipeline in the same transaction. */
    Pipeline replan(Pipeline pipeline, Consumer<StartPlan> change) {
        Map<String, DeferredStart> before = deferredStarts.read(pipeline.id());
        StartPlan plan = plan(pipeline, before);
        change.accept(plan);
        plan.release();
        Map<String, DeferredStart> after = plan.deferredStarts(isInMaintenance(pipeline.id()));
        deferredStarts.write(pipeline.id(), before, after);
        return plan.forWorkers(after.keySet());
    }

    private StartPlan plan(Pipeline pipeline, Map<String, DeferredStart> deferred) {
        FinishedCopies copies = new FinishedCopies(syncStates, pipeline);
        return new StartPlan(pipeline, deferred, chains.read(pipeline.id()), copies::has, copies::hasBegun);
    }
}
