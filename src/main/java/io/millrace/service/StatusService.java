package io.millrace.service;

import io.millrace.engine.StatusBoard;
import io.millrace.engine.replica.LeaseSnapshot;
import io.millrace.engine.replica.PipelinePlacement;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.status.HoldReasons;
import io.millrace.model.status.PipelineStatus;
import io.millrace.service.orchestration.DeferredStartService;
import io.millrace.store.Leases;
import io.millrace.store.PipelineStore;
import java.util.Comparator;
import java.util.List;
import org.springframework.stereotype.Service;

/** Tells what the pipelines are doing, and which replica runs each. A service that runs alone is the only replica. */
@Service
public final class StatusService {
    private final StatusBoard board;
    private final DeferredStartService starts;
    private final Leases leases;
    private final PipelinePlacement placement;
    private final PipelineStore store;

    StatusService(
            StatusBoard board,
            DeferredStartService starts,
            Leases leases,
            PipelinePlacement placement,
            PipelineStore store) {
        this.board = board;
        this.starts = starts;
        this.leases = leases;
        this.placement = placement;
        this.store = store;
    }

    public PipelineStatus status(Pipeline pipeline) {
        return board.status(pipeline);
    }

    public HoldReasons holdReasons(Pipeline pipeline) {
        return starts.holdReasons(pipeline);
    }

    public boolean isInMaintenance(Pipeline pipeline) {
        return starts.isInMaintenance(pipeline.id());
    }

    /** Returns whether this replica runs the pipeline at the moment. */
    public boolean runsHere(Pipeline pipeline) {
        return placement.owns(pipeline.id());
    }

    /** Returns whether the store is one that several replicas can use. */
    public boolean isStoreShared() {
        return leases.areShared();
    }

    /** Returns the replicas that are alive, sorted by name. */
    public List<Replica> replicas() {
        LeaseSnapshot snapshot = placement.readLeases();
        List<String> pipelineIds = store.all().stream().map(Pipeline::id).toList();
        return snapshot.members().stream()
                .map(LeaseSnapshot.Member::holder)
                .map(holder -> new Replica(
                        holder.name(),
                        holder.equals(leases.self()),
                        pipelineIds.stream()
                                .filter(id -> !isStoreShared()
                                        || holder.equals(snapshot.owners().get(id)))
                                .toList()))
                .sorted(Comparator.comparing(Replica::name))
                .toList();
    }

    /** @param self whether this is the replica that answers the request */
    public record Replica(String name, boolean self, List<String> pipelineIds) {}
}
