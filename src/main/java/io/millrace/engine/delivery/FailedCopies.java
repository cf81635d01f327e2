package io.millrace.engine.delivery;

import java.time.Duration;

/**
 * The copies of one route that failed in a row after they had written rows. Such a copy is dear to repeat, and leaves its
 * rows in a stream, so the next one waits longer, and after two it is first rehearsed without writing.
 */
final class FailedCopies {
    private static final int PAUSE_FACTOR = 4;
    private static final Duration MAX_PAUSE = Duration.ofMinutes(10);

    private int count;
    private long rowsReached;
    private long dueAtNanos = System.nanoTime();
    private boolean dryRunPassed;

    void add(long rows, Duration took) {
        count += rows > 0 ? 1 : 0;
        rowsReached = Math.max(rowsReached, rows);
        dryRunPassed = false;
        long pause = count < 2 ? 0 : Math.min(PAUSE_FACTOR * took.toNanos(), MAX_PAUSE.toNanos());
        dueAtNanos = System.nanoTime() + pause;
    }

    void dryRunPassed() {
        dryRunPassed = true;
    }

    void reset() {
        count = 0;
        rowsReached = 0;
        dueAtNanos = System.nanoTime();
    }

    boolean isDue() {
        return System.nanoTime() - dueAtNanos >= 0;
    }

    boolean needsDryRun() {
        return count >= 2 && !dryRunPassed;
    }

    /** Whether a copy with that many rows written has got further than any that failed, by more than a few batches. */
    boolean areOutrunBy(long rows) {
        return rows > 2 * rowsReached;
    }
}
