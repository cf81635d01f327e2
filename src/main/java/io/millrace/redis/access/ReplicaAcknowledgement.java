package io.millrace.redis.access;

import static io.millrace.model.problem.Fix.setting;

import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.redis.Destination;
import io.millrace.redis.connection.RedisLink;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.Request;
import java.util.Collection;
import java.util.List;

/** Waits with {@code WAIT} until as many replicas have a write as the settings ask for. */
public record ReplicaAcknowledgement(long wanted) {
    public static ReplicaAcknowledgement of(Collection<Destination> destinations) {
        long wanted = destinations.stream()
                .mapToLong(destination -> destination.settings().get(Setting.WAIT_REPLICAS))
                .max()
                .orElse(0);
        return new ReplicaAcknowledgement(wanted);
    }

    /** Adds {@code WAIT} to a request, with half the link's timeout so that its reply arrives in time. */
    public Request waitAfter(Request request, RedisLink link) {
        return wanted == 0
                ? request
                : request.add("WAIT", "" + wanted, "" + link.timeout().toMillis() / 2);
    }

    public List<Reply> withoutWait(List<Reply> replies) {
        return wanted == 0 ? replies : replies.subList(0, replies.size() - 1);
    }

    /**
     * Throws if too few replicas have the write.
     *
     * @param replies the replies to a request that went through {@link #waitAfter}
     */
    public void confirm(List<Reply> replies, RedisLink link) {
        long reached =
                wanted == 0 ? 0 : link.expect(replies.get(replies.size() - 1)).number();
        if (reached < wanted) {
            throw new Problem(
                            Problem.Code.TARGET_ERROR,
                            "Only " + reached + " replicas of " + link.address()
                                    + " confirmed a write, which waits for " + wanted + ".",
                            Fix.of(
                                    "Bring the replicas back, or lower {}. Nothing is lost meanwhile.",
                                    setting("waitReplicas")))
                    .exception();
        }
    }
}
