package io.millrace.engine.delivery;

import io.millrace.engine.route.CopyReason;
import io.millrace.engine.worker.Backoff;
import io.millrace.model.problem.Problem;
import io.millrace.redis.format.KeyConflict;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a route is copied again to learn whether its key conflict, two rows that share a look-up key, still
 * exists. If not all the conflicting rows have row notes, only a copy can tell. A copy loads the source and holds
 * changes back, so these copies become rarer while the conflict lasts.
 */
final class KeyConflictReview {
    static final CopyReason REASON =
            new CopyReason(CopyReason.Kind.OUTDATED, "Its rows shared a look-up, and may have been corrected since.");

    private static final Duration LONG_COPY = Duration.ofSeconds(15);

    /** The pause after a long copy is at least this many times as long as the copy was. */
    private static final int PAUSE_PER_COPY = 20;

    private final DeliveryCounters counters;
    private final Backoff reviews = new Backoff(0, Duration.ofSeconds(5), Duration.ofHours(1));
    private @Nullable Problem conflict;
    private boolean underWay;
    private long pausedUntilNanos = System.nanoTime();

    /**
     * The count of changes at the last copy. It starts at -1, which equals no count, because the rows may have been
     * corrected before the service started.
     */
    private long changesAtCopy = -1;

    KeyConflictReview(DeliveryCounters counters) {
        this.counters = counters;
    }

    void setConflict(@Nullable Problem found) {
        conflict = found;
    }

    @Nullable
    Problem conflict() {
        return conflict;
    }

    boolean isUnderWay() {
        return underWay;
    }

    /** Returns whether the route must be copied now. */
    boolean beginIfDue() {
        boolean due = KeyConflict.UNTRACKED.equals(conflict)
                && counters.changes() != changesAtCopy
                && reviews.isDue()
                && System.nanoTime() - pausedUntilNanos >= 0;
        underWay |= due;
        return due;
    }

    /** Records that a copy has ended. It must be called for every copy, whatever the copy's reason. */
    void copied() {
        changesAtCopy = counters.changes();
        Duration took = Duration.ofMillis(counters.copyMillis());
        pausedUntilNanos = System.nanoTime() + (took.compareTo(LONG_COPY) > 0 ? PAUSE_PER_COPY * took.toNanos() : 0);
        if (!underWay) {
            reviews.succeeded();
        }
        reviews.failed();
        underWay = false;
    }
}
