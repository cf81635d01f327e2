package io.millrace.redis.access;

import static io.millrace.model.problem.Fix.set;
import static io.millrace.model.problem.Fix.setting;

import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Finding.Outcome;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Problem.Code;
import io.millrace.model.problem.RowData;
import io.millrace.redis.Destination;
import io.millrace.redis.TargetSession;
import io.millrace.redis.connection.NamedClients;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.ServerConnections;
import io.millrace.redis.connection.ServerInfo;
import io.millrace.redis.format.Structure;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Finds what could keep some parts from writing to one Redis: missing permissions, the server's eviction policy, and
 * keys of another type under a stream's name.
 */
public final class AccessCheck {
    private final ServerConnections servers;
    private final Collection<Destination> destinations;
    private final boolean checkpointInStore;
    private final boolean unfenced;
    private final AclLine aclLine;
    private final AccountPermissions permissions;
    private final Set<String> wrongTypeKeys = new HashSet<>();
    private List<ServerInfo> infos = List.of();

    public AccessCheck(
            ServerConnections servers, String checkpointKey, String username, Collection<Destination> destinations) {
        this.servers = servers;
        this.destinations = List.copyOf(destinations);
        checkpointInStore = destinations.stream()
                .anyMatch(
                        destination -> destination.settings().get(Setting.CHECKPOINT) == Setting.CheckpointPlace.STORE);
        aclLine = AclLine.of(username, destinations);
        permissions = AccountPermissions.probe(servers.first(), checkpointKey, this.destinations);
        unfenced = servers.isCluster()
                && destinations.stream().anyMatch(destination -> !destination.appends())
                && !NamedClients.areAllowed(servers);
        readServerState(destinations.stream()
                .filter(Destination::isStream)
                .map(Destination::streamKey)
                .distinct()
                .toList());
    }

    public static Problem wrongType(String key, String wanted) {
        return new Problem(
                Code.TARGET_WRONG_TYPE,
                "The key " + RowData.mark("'" + key + "'") + " exists in Redis and is not a " + wanted
                        + " (WRONGTYPE).",
                "Delete or rename that key, or give the entity other keys. Its changes are delivered afterwards.");
    }

    public static Problem noJsonModule() {
        return new Problem(
                Code.TARGET_SETUP,
                "An output is of the type json, and this Redis has no JSON module: it does not know JSON.SET.",
                "Use the type string, which holds the same document, or a server with the module.");
    }

    public AccountPermissions permissions() {
        return permissions;
    }

    public AclLine aclLine() {
        return aclLine;
    }

    public boolean isExactlyOnce() {
        return !checkpointInStore && permissions.mayKeepCheckpoint();
    }

    /** Reads the servers' state again, and checks whether the keys of another type are still there. */
    public void refresh() {
        readServerState(List.copyOf(wrongTypeKeys));
    }

    public long evictedKeys() {
        return infos.stream().mapToLong(ServerInfo::evictedKeys).sum();
    }

    public TargetSession.Account account(List<Problem> warnings) {
        Fix fix = Fix.NONE;
        if (checkpointInStore) {
            fix = Fix.of("{} on the agent and on its entities.", set("checkpoint", "REDIS"));
        }
        if (!permissions.mayKeepCheckpoint() || !permissions.maySweep()) {
            fix = fix.then(aclLine.fix());
        }
        if (unfenced) {
            fix = fix.then(Fix.run(
                    "Hashes in a cluster need more, to stop a batch that arrives after its retry. On every node, run:",
                    aclLine.grant(NamedClients.COMMANDS)));
        }
        return new TargetSession.Account(isExactlyOnce() && !unfenced, permissions.maySweep(), fix, warnings);
    }

    /** Returns why parts must not write for now, by part id. */
    public Map<String, Problem> obstacles() {
        Map<String, Problem> obstacles = new LinkedHashMap<>();
        for (Destination destination : destinations) {
            unmetSetting(destination)
                    .or(() -> wrongType(destination))
                    .ifPresent(problem -> obstacles.put(destination.partId(), problem));
        }
        return obstacles;
    }

    /** Returns, by part id, an output that this server's evictions would make wrong. Such a part may still write. */
    public Map<String, Problem> evictionRisks() {
        Map<String, Problem> risks = new LinkedHashMap<>();
        if (mayEvict()) {
            destinations.forEach(part -> EvictionRisk.of(part).ifPresent(risk -> risks.put(part.partId(), risk)));
        }
        return risks;
    }

    /** Finds a setting of the part that this server or account cannot honour. */
    public Optional<Problem> unmetSetting(Destination destination) {
        String entity = "The entity '" + destination.entityName() + "'";
        if (destination.isStream() && !destination.settings().get(Setting.ALLOW_EVICTION) && mayEvict()) {
            return Optional.of(new Problem(
                    Code.TARGET_SETUP,
                    entity + " writes a stream, which Redis may evict whole, with its consumer groups:"
                            + " it has a memory limit and an allkeys maxmemory-policy.",
                    Fix.of(
                            "Set maxmemory-policy to noeviction or a volatile one. To accept the risk instead, {}.",
                            set("allowEviction", true))));
        }
        if (servers.isCluster()
                && OutputCommands.parsedOutputs(destination).stream()
                        .anyMatch(parsed -> parsed.structure() == Structure.LIST
                                && !parsed.key().isConstant())) {
            return Optional.of(new Problem(
                    Code.TARGET_SETUP,
                    entity
                            + " has a list whose key names a column. In a cluster such lists could not get each row exactly once.",
                    "Give the list a constant key, or use a zset or a stream."));
        }
        if (permissions.lacksAckedTrimming(destination)) {
            return Optional.of(new Problem(
                    Code.TARGET_SETUP,
                    entity + " trims only acknowledged entries, which this server cannot do.",
                    Fix.of("Use Redis 8.2 or later, or {}.", set("trimAckedOnly", false))));
        }
        return permissions.missingForSettings(destination).entrySet().stream()
                .findFirst()
                .map(missing -> new Problem(
                        Code.PERMISSION,
                        entity + " has " + missing.getKey() + ", which needs " + missing.getValue()
                                + ", and the account may not run that.",
                        aclLine.fix()));
    }

    /**
     * Finds a command that the part's outputs need and this server or account lacks. It ends the connection's
     * {@code WATCH}, so a session must not call it.
     */
    public Optional<Problem> unmetOutput(Destination destination) {
        return OutputCommands.firstUnmet(servers.first(), destination, permissions.mayTransact(), aclLine);
    }

    public List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        TargetSession.Account account = account(List.of());
        findings.add(
                account.exactlyOnce()
                        ? new Finding(Outcome.PASSED, "Delivery is exactly-once.", "")
                        : new Finding(
                                Outcome.WARNING,
                                isExactlyOnce()
                                        ? "Delivery is at-least-once."
                                        : "Delivery is at-least-once, and a Redis that loses data goes unnoticed.",
                                account.fix()));
        if (!account.maySweep()) {
            findings.add(new Finding(
                    Outcome.WARNING, "The account may not sweep, so a truncate would leave its keys.", aclLine.fix()));
        }
        findings.add(eviction());
        obstacles().values().forEach(problem -> findings.add(new Finding(Outcome.FAILED, problem)));
        evictionRisks().values().forEach(problem -> findings.add(new Finding(Outcome.FAILED, problem)));
        for (Destination destination : destinations) {
            unmetOutput(destination).ifPresent(problem -> findings.add(new Finding(Outcome.FAILED, problem)));
            List<String> missing = permissions.missingToWrite(destination);
            if (!missing.isEmpty()) {
                findings.add(failed(
                        "The account may not run " + String.join(" or ", missing) + " on the keys of '"
                                + destination.entityName() + "'.",
                        aclLine.fix()));
            }
        }
        long wanted = ReplicaAcknowledgement.of(destinations).wanted();
        if (infos.stream().anyMatch(info -> info.isKnown() && info.replicas() < wanted)) {
            findings.add(failed(
                    "Each write waits for " + wanted + " replicas, but a primary has fewer.",
                    Fix.of("Attach replicas, or lower {}.", setting("waitReplicas"))));
        }
        return findings;
    }

    private Finding eviction() {
        if (!infos.stream().allMatch(ServerInfo::isKnown)) {
            return new Finding(
                    Outcome.NOT_CHECKED, "Whether Redis evicts keys is not known.", "Grant the account +info.");
        }
        return mayEvict()
                ? new Finding(
                        Outcome.WARNING,
                        "Redis may evict any key when it is full; an evicted row is absent until it changes.",
                        "Set maxmemory-policy to noeviction if every row must be there.")
                : new Finding(Outcome.PASSED, "Redis evicts no key that has no expiry.", "");
    }

    private static Finding failed(String message, Fix fix) {
        return new Finding(Outcome.FAILED, message, fix);
    }

    private boolean mayEvict() {
        return infos.stream().anyMatch(ServerInfo::mayEvictAnyKey);
    }

    private Optional<Problem> wrongType(Destination destination) {
        return destination.isStream() && !wrongTypeKeys.isEmpty() && wrongTypeKeys.contains(destination.streamKey())
                ? Optional.of(wrongType(destination.streamKey(), "stream"))
                : Optional.empty();
    }

    private void readServerState(List<String> streams) {
        infos = servers.primaries().stream().map(ServerInfo::ask).toList();
        if (!servers.isCluster() && infos.get(0).isReplica()) {
            throw ServerConnections.replica(servers.first().address()).exception();
        }
        List<Reply> types = servers.call(
                streams.stream().map(key -> RedisCommand.of("TYPE", key)).toList());
        wrongTypeKeys.clear();
        for (int i = 0; i < streams.size(); i++) {
            String type = types.get(i).text();
            if (!List.of("stream", "none", "").contains(type)) {
                wrongTypeKeys.add(streams.get(i));
            }
        }
    }
}
