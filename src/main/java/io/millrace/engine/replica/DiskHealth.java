package io.millrace.engine.replica;

import io.millrace.engine.worker.Backoff;
import io.millrace.store.Lease;
import io.millrace.store.Leases;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Tracks whether this replica's disk can be trusted with journals. While it cannot, the replica holds a lease that
 * tells the other replicas so; otherwise they would hand back the pipelines that it has just given up. Only the
 * scheduler's thread uses this class.
 */
final class DiskHealth {
    private static final Duration MAX_PAUSE = Duration.ofMinutes(15);
    private static final Duration BACKOFF_RESET = Duration.ofHours(1);

    private final Leases leases;
    private final JournalFolder journals;
    /**
     * A disk may pass the test write and still fail a journal. Each relapse pauses a pipeline, so the replica waits
     * longer each time.
     */
    private final Backoff retry;

    private @Nullable Lease unfit;

    DiskHealth(Leases leases, JournalFolder journals) {
        this.leases = leases;
        this.journals = journals;
        retry = new Backoff(0, leases.leaseTime(), MAX_PAUSE);
    }

    boolean isFit() {
        return unfit == null;
    }

    void review(boolean journalFails) {
        if (unfit == null) {
            if (journalFails) {
                retry.forgetAfter(BACKOFF_RESET);
                retry.failed();
                announce();
            }
        } else if (!journalFails && retry.isDue() && journals.isWritable()) {
            withdraw();
        } else if (!unfit.isHeld()) {
            announce();
        }
    }

    void withdraw() {
        if (unfit != null) {
            unfit.close();
            unfit = null;
        }
    }

    private void announce() {
        unfit = leases.tryAcquire(LeaseSnapshot.unfitLeaseOf(leases.self())).orElseThrow();
    }
}
