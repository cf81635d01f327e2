package io.millrace.engine.replica;

import io.millrace.store.Leases;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * All leases in the store, as read at one moment.
 *
 * @param members the live replicas
 * @param owners the owner of each pipeline; a pipeline whose lease has expired has none
 * @param unfit the replicas that cannot write journals
 * @param expired the names of the leases that have expired
 */
public record LeaseSnapshot(
        List<Member> members, Map<String, Leases.Holder> owners, Set<Leases.Holder> unfit, List<String> expired) {
    static final LeaseSnapshot EMPTY = new LeaseSnapshot(List.of(), Map.of(), Set.of(), List.of());

    private static final String MEMBER = "replica/";
    private static final String PIPELINE = "pipeline/";
    private static final String UNFIT = "unfit/";

    /**
     * A live replica.
     *
     * @param folderId the id of its data folder, which stays the same across a restart
     */
    public record Member(Leases.Holder holder, String folderId) {
        String leaseName() {
            return MEMBER + holder.id() + "/" + folderId;
        }
    }

    static String leaseOf(String pipelineId) {
        return PIPELINE + pipelineId;
    }

    static String unfitLeaseOf(Leases.Holder replica) {
        return UNFIT + replica.id();
    }

    static LeaseSnapshot of(List<Leases.Grant> grants) {
        List<Member> members = new ArrayList<>();
        Map<String, Leases.Holder> owners = new HashMap<>();
        Set<Leases.Holder> unfit = new HashSet<>();
        List<String> expired = new ArrayList<>();
        for (Leases.Grant grant : grants) {
            String name = grant.name();
            if (grant.expired()) {
                expired.add(name);
            } else if (name.startsWith(MEMBER)) {
                members.add(new Member(grant.holder(), name.substring(name.lastIndexOf('/') + 1)));
            } else if (name.startsWith(PIPELINE)) {
                owners.put(name.substring(PIPELINE.length()), grant.holder());
            } else if (name.startsWith(UNFIT)) {
                unfit.add(grant.holder());
            }
        }
        return new LeaseSnapshot(members, owners, unfit, expired);
    }
}
