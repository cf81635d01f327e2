package io.millrace.engine.worker;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Keeps some threads together under a number of rows a second. */
public final class Pace {
    private static final long STEPS_PER_SECOND = 10;

    private final long rowsPerSecond;
    private long dueNanos = System.nanoTime();

    /** @param rowsPerSecond 0 for no limit */
    public Pace(long rowsPerSecond) {
        this.rowsPerSecond = rowsPerSecond;
    }

    public boolean isLimited() {
        return rowsPerSecond > 0;
    }

    /** Returns as many of the wanted rows as may go at once, so that a limited rate stays even. */
    public int step(long wanted) {
        return (int) (isLimited() ? Math.max(1, Math.min(wanted, rowsPerSecond / STEPS_PER_SECOND)) : wanted);
    }

    /** Waits until the earlier rows have had their time, and counts these. */
    public void await(long rows) {
        if (isLimited()) {
            long turn = takeTurn(rows);
            while (turn - System.nanoTime() > 0 && !Thread.currentThread().isInterrupted()) {
                LockSupport.parkNanos(turn - System.nanoTime());
            }
        }
    }

    /** Counts rows without waiting. The next call of {@link #await} waits for their time. */
    public void count(long rows) {
        if (isLimited()) {
            takeTurn(rows);
        }
    }

    private synchronized long takeTurn(long rows) {
        long now = System.nanoTime();
        long turn = dueNanos - now > 0 ? dueNanos : now;
        dueNanos = turn + rows * TimeUnit.SECONDS.toNanos(1) / rowsPerSecond;
        return turn;
    }
}
