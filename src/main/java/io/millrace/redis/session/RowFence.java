package io.millrace.redis.session;

import io.millrace.model.problem.Problem;
import io.millrace.redis.connection.NamedClients;
import io.millrace.redis.connection.RedisLink;
import java.util.HashSet;
import java.util.Set;

/**
 * Stops the rows that an earlier session still has on their way to a cluster, where no transaction can guard them.
 *
 * <p>A writer names its connection, then checks that the checkpoint is still its own, and only then sends rows. A claim
 * rewrites the checkpoint, and then kills the connections of that name. A writer therefore either sees the claim or is
 * killed by it. The names live in the servers' memory with the connections, so neither a flush nor a crash can separate
 * the two.
 */
final class RowFence {
    private final SessionContext context;
    private final String name;
    private final boolean allowed;
    private final Set<RedisLink> named = new HashSet<>();

    RowFence(SessionContext context) {
        this.context = context;
        this.name = context.key() + ":writer";
        this.allowed = NamedClients.areAllowed(context.servers());
    }

    /** Kills the connections of earlier sessions. It is called after the checkpoint has been claimed. */
    void endEarlierWriters() {
        if (allowed) {
            context.servers().primaries().forEach(link -> NamedClients.endOthers(link, name));
        }
    }

    /**
     * Names the connection before its first rows.
     *
     * @param expectCheckpoint throws if another session has claimed the checkpoint
     */
    void beforeRows(RedisLink link, Runnable expectCheckpoint) {
        if (allowed && named.add(link)) {
            NamedClients.name(link, name);
            expectCheckpoint.run();
            // The claim may have missed this node, if it was still importing its first slot.
            NamedClients.endOthers(link, name);
        }
    }

    void check() {
        if (!allowed && NamedClients.areAllowed(context.servers())) {
            throw new Problem(
                            Problem.Code.PERMISSION,
                            "The Redis account may now end the connections of earlier writers.",
                            "Millrace connects again to do so.")
                    .exception();
        }
    }
}
