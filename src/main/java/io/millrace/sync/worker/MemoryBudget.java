package io.millrace.sync.worker;

import org.jspecify.annotations.Nullable;

/** The heap that all batches of all pipelines share, from when they are read until Redis has answered. */
public final class MemoryBudget {
    private final long limit;
    private long used;

    public MemoryBudget(long limitBytes) {
        limit = limitBytes;
    }

    /** Null if there is no room now. A request beyond most of the budget gets most of it, so large rows take turns. */
    public synchronized @Nullable Lease tryLease(long bytes) {
        long granted = Math.min(bytes, limit / 4 * 3);
        if (used + granted > limit) {
            return null;
        }
        used += granted;
        return new Lease(granted);
    }

    public final class Lease implements AutoCloseable {
        private long bytes;

        private Lease(long bytes) {
            this.bytes = bytes;
        }

        public void shrinkTo(long fewer) {
            synchronized (MemoryBudget.this) {
                long kept = Math.min(bytes, fewer);
                used -= bytes - kept;
                bytes = kept;
            }
        }

        @Override
        public void close() {
            shrinkTo(0);
        }
    }
}
