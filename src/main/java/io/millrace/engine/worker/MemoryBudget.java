package io.millrace.engine.worker;

import org.jspecify.annotations.Nullable;

/** The heap that all batches of all pipelines share, from when they are read until Redis has answered. */
public final class MemoryBudget {
    private final long limit;
    private long used;
    private long usedByJobs;
    private long catchUpSteps;

    public MemoryBudget(long limitBytes) {
        limit = limitBytes;
    }

    /** Null if there is no room now. A request beyond most of the budget gets most of it, so large rows take turns. */
    public synchronized @Nullable Lease tryLease(long bytes) {
        return grant(bytes, false);
    }

    /**
     * As {@link #tryLease}, but null while copies and sweeps hold half of the budget. The batches of a stream's copy wait until
     * the changes before it are delivered, which would never happen if they had taken all the room.
     */
    public synchronized @Nullable Lease tryLeaseForJob(long bytes) {
        return usedByJobs < limit / 2 ? grant(bytes, true) : null;
    }

    /** A stream whose copy holds memory has come closer to sending that copy, and so to giving the memory back. */
    public synchronized void noteCatchUpStep() {
        catchUpSteps++;
    }

    public synchronized long catchUpSteps() {
        return catchUpSteps;
    }

    private @Nullable Lease grant(long bytes, boolean forJob) {
        long granted = Math.min(bytes, limit / 4 * 3);
        if (used + granted > limit) {
            return null;
        }
        used += granted;
        usedByJobs += forJob ? granted : 0;
        return new Lease(granted, forJob);
    }

    public final class Lease implements AutoCloseable {
        private final boolean forJob;
        private long bytes;

        private Lease(long bytes, boolean forJob) {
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
