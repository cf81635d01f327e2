package io.millrace.redis.session;

import io.millrace.redis.checkpoint.Stored;
import io.millrace.redis.checkpoint.Topology;
import io.millrace.redis.connection.Link;
import io.millrace.redis.connection.ServerInfo;
import io.millrace.redis.connection.Servers;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** A look at a cluster as it is now. */
record Survey(Servers servers, Topology topology, Set<String> promoted) {

    static Survey of(Servers servers) {
        Set<String> primaries = new HashSet<>();
        Set<String> promoted = new HashSet<>();
        for (Link link : servers.primaries()) {
            ServerInfo info = ServerInfo.ask(link);
            String process = info.runId().isEmpty() ? link.address().toString() : info.runId();
            primaries.add(process);
            if (info.wasPromoted()) {
                promoted.add(process);
            }
        }
        return new Survey(servers, new Topology(servers.slots().division(), primaries), promoted);
    }

    /** Whether a primary was replaced while keys moved that one of the checkpoints does not vouch for. */
    boolean mayHaveLostMovedKeys(ClusterCheckpoints found) {
        List<Topology> outlived = found.all().stream()
                .map(Stored::topology)
                .filter(noted -> noted.hasSuccessorIn(topology, promoted))
                .toList();
        return outlived.stream().anyMatch(noted -> noted.division() != topology.division())
                || (!outlived.isEmpty() && servers.isMigrating());
    }
}
