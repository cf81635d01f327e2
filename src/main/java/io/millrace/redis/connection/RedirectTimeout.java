package io.millrace.redis.connection;

import io.millrace.model.problem.Problem;
import java.time.Duration;

/** Waits out a cluster's redirects, for as long as a command may take. */
public final class RedirectTimeout {
    private static final long MAX_PAUSE_MILLIS = 50;

    private final Duration limit;
    private final long start = System.nanoTime();
    private long pauseMillis;

    RedirectTimeout(Duration limit) {
        this.limit = limit;
    }

    /** Call before each further attempt. The first pause is none. */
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
