package io.millrace.engine;

import io.millrace.engine.replica.LeaseSnapshot;
import io.millrace.engine.replica.PipelinePlacement;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.store.Leases;
import io.millrace.store.PipelineStore;
import java.util.Comparator;
import java.util.List;
import org.springframework.stereotype.Service;

/** The replicas that are alive, and what each of them runs. A service that is alone is the only one. */
@Service
public final class Replicas {
    private final Leases leases;
    private final PipelinePlacement placement;
    private final PipelineStore store;

    Replicas(Leases leases, PipelinePlacement placement, PipelineStore store) {
        this.leases = leases;
        this.placement = placement;
        this.store = store;
    }

    /** Whether the store is one that several replicas can use. */
    public boolean areShared() {
        return leases.areShared();
    }

    /** By name. */
    public List<Replica> list() {
        LeaseSnapshot roster = placement.look();
        List<String> pipelineIds = store.all().stream().map(Pipeline::id).toList();
        return roster.members().stream()
                .map(LeaseSnapshot.Member::holder)
                .map(holder -> new Replica(
                        holder.name(),
                        holder.equals(leases.self()),
                        pipelineIds.stream()
                                .filter(id -> !areShared()
                                        || holder.equals(roster.owners().get(id)))
                                .toList()))
                .sorted(Comparator.comparing(Replica::name))
                .toList();
    }

    /** @param self whether it is the one that answers */
    public record Replica(String name, boolean self, List<String> pipelineIds) {}
}
