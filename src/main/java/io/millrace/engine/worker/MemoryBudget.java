package io.millrace.engine.worker;

import org.jspecify.annotations.Nullable;

/**
 * Limits the heap that the batches of all pipelines use together. A batch reserves its bytes from when it is read until
 * Redis has acknowledged it.
 */
public final class MemoryBudget {
    private final long limit;
    private long used;
    private long usedByJobs;
    private long catchUpSteps;

    public MemoryBudget(long limitBytes) {
        limit = limitBytes;
    }

    /**
     * Returns a reservation, or null if there is no room now. A request is capped at three quarters of the budget, so
     * that very large rows pass one at a time.
     */
    public synchronized @Nullable Reservation tryReserve(long bytes) {
        return grant(bytes, false);
    }

    /**
     * Works like {@link #tryReserve}, but returns null while copies and sweeps hold half of the budget. The batches of a
     * stream's copy wait until the changes before its cut are delivered, which would never happen if those batches had
     * taken all the room.
     */
    public synchronized @Nullable Reservation tryReserveForJob(long bytes) {
        return usedByJobs < limit / 2 ? grant(bytes, true) : null;
    }

    /**
     * Records that a stream whose copy holds memory has come closer to its cut, and so to sending that copy and
     * releasing the memory.
     */
    public synchronized void noteCatchUpStep() {
        catchUpSteps++;
    }

    public synchronized long catchUpSteps() {
        return catchUpSteps;
    }

    private @Nullable Reservation grant(long bytes, boolean forJob) {
        long granted = Math.min(bytes, limit / 4 * 3);
        if (used + granted > limit) {
            return null;
        }
        used += granted;
        usedByJobs += forJob ? granted : 0;
        return new Reservation(granted, forJob);
    }

    public final class Reservation implements AutoCloseable {
        private final boolean forJob;
        private long bytes;

        private Reservation(long bytes, boolean forJob) {
            this.forJob = forJob;
            this.bytes = bytes;
        }

        public void shrinkTo(long fewer) {
            synchronized (MemoryBudget.this) {
                long kept = Math.min(bytes, fewer);
                used -= bytes - kept;
                usedByJobs -= forJob ? bytes - kept : 0;
                bytes = kept;
            }
        }

        @Override
        public void close() {
            shrinkTo(0);
        }
    }
}
