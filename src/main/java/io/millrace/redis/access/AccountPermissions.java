package io.millrace.redis.access;

import io.millrace.model.pipeline.Setting;
import io.millrace.redis.Destination;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.RedisLink;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.Request;
import io.millrace.redis.format.KeyPattern;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Records which commands the account may run on each part's keys.
 *
 * <p>Redis checks permissions before it looks at a command's arguments. Each write is therefore tried with invalid
 * arguments, or on a key that does not exist. That writes nothing, and needs neither {@code ACL} nor {@code MULTI}.
 */
public final class AccountPermissions {
    /** Takes the place of a part's id for Millrace's own keys, and for commands without a key. */
    private static final String OWN = "";

    private static final String ACKED = "XADD ACKED";
    private static final List<String> FOR_CHECKPOINT = List.of("WATCH", "HSET", "HDEL", "DEL", "HGETALL", "HMGET");

    private final Collection<Destination> destinations;
    private final Map<Grant, RedisCommand> denied = new LinkedHashMap<>();

    private AccountPermissions(Collection<Destination> destinations) {
        this.destinations = destinations;
    }

    /** Tries every command that the parts need. This ends any {@code WATCH} of the connection. */
    public static AccountPermissions probe(RedisLink link, String checkpointKey, Collection<Destination> destinations) {
        Map<Grant, RedisCommand> probes = new LinkedHashMap<>();
        String absent = new BigInteger(100, ThreadLocalRandom.current()).toString();
        FOR_CHECKPOINT.forEach(name -> probes.put(new Grant(name, OWN), harmless(name, checkpointKey + ":" + absent)));
        for (Destination destination : destinations) {
            if (!destination.outputs().isEmpty()) {
                // OutputCommands probes outputs separately, because its probes would end a session's WATCH.
                continue;
            }
            KeyPattern keys = AclLine.keys(destination);
            String key = destination.appends() ? destination.streamKey() : keys.head() + absent + keys.tail();
            commandsOf(destination)
                    .forEach(name -> probes.put(new Grant(name, destination.partId()), harmless(name, key)));
        }
        probes.put(new Grant("SCAN", OWN), RedisCommand.of("SCAN", "never"));
        probes.put(new Grant("WAIT", OWN), RedisCommand.of("WAIT", "never", "0"));
        // These two go last, with nothing between them: if MULTI were denied, a command between them would run.
        probes.put(new Grant("MULTI", OWN), RedisCommand.of("MULTI"));
        probes.put(new Grant("EXEC", OWN), RedisCommand.of("EXEC"));

        AccountPermissions permissions = new AccountPermissions(destinations);
        List<Reply> replies = link.call(new Request().addAll(List.copyOf(probes.values())));
        int index = 0;
        for (Map.Entry<Grant, RedisCommand> probe : probes.entrySet()) {
            if (probe.getKey().isDeniedBy(replies.get(index++))) {
                permissions.denied.put(probe.getKey(), probe.getValue());
            }
        }
        return permissions;
    }

    /** Tries the denied commands again. As long as all are still denied, the connection keeps its {@code WATCH}. */
    public boolean haveGrown(RedisLink link) {
        List<Grant> grants = List.copyOf(denied.keySet());
        List<Reply> replies = link.call(new Request().addAll(List.copyOf(denied.values())));
        for (int i = 0; i < grants.size(); i++) {
            if (!grants.get(i).isDeniedBy(replies.get(i))) {
                return true;
            }
        }
        return false;
    }

    public int deniedCount() {
        return denied.size();
    }

    public boolean mayTransact() {
        return may("MULTI", OWN) && may("EXEC", OWN);
    }

    public boolean mayReadCheckpoint() {
        return may("HGETALL", OWN);
    }

    /** Whether the account can keep the checkpoint in Redis. A part that may not write at all is ignored. */
    public boolean mayKeepCheckpoint() {
        return mayTransact()
                && FOR_CHECKPOINT.stream().allMatch(name -> may(name, OWN))
                && destinations.stream().map(Destination::partId).allMatch(id -> may("TYPE", id) || !may("XADD", id));
    }

    public boolean mayScan() {
        return may("SCAN", OWN);
    }

    public boolean maySweep() {
        return destinations.stream()
                .allMatch(destination -> destination.appends()
                        || (mayScan() && (may("HMGET", destination.partId()) || !may("HSET", destination.partId()))));
    }

    public boolean mayRemoveFields(Destination destination) {
        return may("HDEL", destination.partId());
    }

    /** Returns the commands that the part cannot be written without and that the account lacks. */
    List<String> missingToWrite(Destination destination) {
        return (destination.appends() ? List.of("XADD") : List.of("HSET", "DEL"))
                .stream().filter(name -> !may(name, destination.partId())).toList();
    }

    /** Maps each of the part's settings that needs a denied command to that command. */
    Map<String, String> missingForSettings(Destination destination) {
        Map<String, String> missing = new HashMap<>();
        String id = destination.partId();
        if (!may("EXPIRE", id)) {
            missing.put(Setting.TTL_SECONDS.name(), "EXPIRE");
        }
        if (!may("HDEL", id) && destination.settings().get(Setting.HASH_NULL_VALUE) == Setting.HashNulls.OMIT) {
            missing.put("nullValue OMIT", "HDEL");
        }
        if (!may("WAIT", OWN) && destination.settings().get(Setting.WAIT_REPLICAS) > 0) {
            missing.put(Setting.WAIT_REPLICAS.name(), "WAIT");
        }
        return missing;
    }

    boolean lacksAckedTrimming(Destination destination) {
        return may("XADD", destination.partId()) && !may(ACKED, destination.partId());
    }

    private boolean may(String command, String partId) {
        return !denied.containsKey(new Grant(command, partId));
    }

    private static List<String> commandsOf(Destination destination) {
        List<String> names = new ArrayList<>(
                destination.appends() ? List.of("XADD", "TYPE") : List.of("HSET", "DEL", "HDEL", "HMGET"));
        if (destination.appends()
                ? destination.settings().get(Setting.TRIM_ACKED_ONLY)
                : destination.settings().get(Setting.TTL_SECONDS) > 0) {
            names.add(destination.appends() ? ACKED : "EXPIRE");
        }
        return names;
    }

    private static RedisCommand harmless(String name, String key) {
        return switch (name) {
            case "HSET" -> RedisCommand.of(name, key, "field", "value", "field without a value");
            case "XADD" -> RedisCommand.of(name, key, "0-0", "field", "value");
            case ACKED -> RedisCommand.of("XADD", key, "ACKED", "0-0", "field", "value");
            case "EXPIRE" -> RedisCommand.of(name, key, "never");
            case "HDEL", "HMGET" -> RedisCommand.of(name, key, "field");
            default -> RedisCommand.of(name, key);
        };
    }

    private record Grant(String command, String partId) {
        boolean isDeniedBy(Reply reply) {
            // A server that does not know ACKED takes the word for the entry's id.
            return reply.isDenied() || (command.equals(ACKED) && reply.failedWith("ERR Invalid stream ID"));
        }
    }
}
