package io.millrace.redis.session;

import io.millrace.model.problem.Problem;
import io.millrace.redis.connection.NamedClients;
import io.millrace.redis.connection.RedisLink;
import java.util.HashSet;
import java.util.Set;

/**
 * Stops the rows that an earlier session still has on their way to a cluster, where no transaction can guard them.
 *
 * <p>A writer names a connection, then sees that the checkpoint is still its own, and only then sends rows. A claim
 * rewrites the checkpoint, then ends the connections of that name. So a writer either sees the claim or is seen by it.
 * The names live in the servers' memory beside the connections, so that neither a flush nor a crash can part the two.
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

    /** After the claim. */
    void endEarlierWriters() {
        if (allowed) {
            context.servers().primaries().forEach(link -> NamedClients.endOthers(link, name));
        }
    }

    /** @param expectCheckpoint throws if another session has claimed it */
    void beforeRows(RedisLink link, Runnable expectCheckpoint) {
        if (allowed && named.add(link)) {
            NamedClients.name(link, name);
            expectCheckpoint.run();
            // The claim missed a node that was still importing its first slot.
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
