package io.millrace.engine.copy;

import java.time.Duration;

/**
 * Tracks the consecutive copies of one route that failed after they had written rows. Such a copy is expensive to
 * repeat, and leaves its rows in a stream. After two of them the next copy therefore waits longer, and a route that
 * appends first does a dry run, which writes nothing.
 */
public final class FailedCopies {
    private static final int PAUSE_FACTOR = 4;
    private static final Duration MAX_PAUSE = Duration.ofMinutes(10);

    private int count;
    private long rowsReached;
    private long dueAtNanos = System.nanoTime();
    private boolean dryRunPassed;

    public void add(long rows, Duration took) {
        count += rows > 0 ? 1 : 0;
        rowsReached = Math.max(rowsReached, rows);
        dryRunPassed = false;
        long pause = count < 2 ? 0 : Math.min(PAUSE_FACTOR * took.toNanos(), MAX_PAUSE.toNanos());
        dueAtNanos = System.nanoTime() + pause;
    }

    public void dryRunPassed() {
        dryRunPassed = true;
    }

    public void reset() {
        count = 0;
        rowsReached = 0;
        dueAtNanos = System.nanoTime();
    }

    public boolean isDue() {
        return System.nanoTime() - dueAtNanos >= 0;
    }

    long millisLeft() {
        return Math.max(0, Duration.ofNanos(dueAtNanos - System.nanoTime()).toMillis());
    }

    public boolean needsDryRun() {
        return count >= 2 && !dryRunPassed;
    }

    /**
     * Returns whether a copy that has written this many rows is well past the point at which the earlier ones failed.
     */
    public boolean arePassedBy(long rows) {
        return rows > 2 * rowsReached;
    }
}
