package io.millrace.redis.connection;

import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.problem.Problem;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A cluster node's reply that a key is on another node. The command has not run.
 *
 * @param target the node to ask next, which for {@link Kind#TRYAGAIN} is the same one
 */
public record Redirect(Kind kind, int slot, Address target) {
    /** Returns the first redirect among those replies, or null if there is none. */
    public static @Nullable Redirect among(List<Reply> replies, Address from) {
        for (Reply reply : replies) {
            Redirect redirect = in(reply, from);
            if (redirect != null) {
                return redirect;
            }
        }
        return null;
    }

    private static @Nullable Redirect in(Reply reply, Address from) {
        if (!(reply instanceof Reply.Failure failure)) {
            return null;
        }
        if (reply.failedWith("TRYAGAIN")) {
            return new Redirect(Kind.TRYAGAIN, -1, from);
        }
        if (!reply.failedWith("MOVED ") && !reply.failedWith("ASK ")) {
            return null;
        }
        String[] words = failure.message().split(" ", 3);
        int colon = words[2].lastIndexOf(':');
        return new Redirect(
                Kind.valueOf(words[0]),
                Integer.parseInt(words[1]),
                SlotMap.address(words[2].substring(0, colon), Integer.parseInt(words[2].substring(colon + 1)), from));
    }

    public enum Kind {
        /** The slot has another owner. */
        MOVED,
        /** The slot is migrating, and this key has left already. */
        ASK,
        /** The slot is migrating, and the keys are on both sides. */
        TRYAGAIN
    }

    /** Backs off between attempts that a cluster redirects, and gives up after the command timeout. */
    public static final class RedirectTimeout {
        private static final long MAX_PAUSE_MILLIS = 50;

        private final Duration limit;
        private final long start = System.nanoTime();
        private long pauseMillis;

        RedirectTimeout(Duration limit) {
            this.limit = limit;
        }

        /** Waits before a further attempt. The first call returns at once. */
        public void pause() {
            if (System.nanoTime() - start > limit.toNanos()) {
                throw new Problem(
                                Problem.Code.UNREACHABLE,
                                "A slot of the cluster has been migrating for more than " + limit.toSeconds() + " s.",
                                "Let the migration end, or finish it with 'redis-cli --cluster fix'. "
                                        + RedisErrors.BY_ITSELF)
                        .exception();
            }
            try {
                Thread.sleep(pauseMillis);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw RedisErrors.stopped().exception(e);
            }
            pauseMillis = Math.min(MAX_PAUSE_MILLIS, 2 * pauseMillis + 1);
        }
    }
}
