package io.millrace.util;

/**
 * Aligns the polls of all pipelines to the same moments. A poll that runs alone finds none of its code in the
 * processor's caches, and costs far more than one that follows a similar poll.
 */
public final class PollSchedule {
    private PollSchedule() {}

    /**
     * Returns how long to wait for the next shared moment of this period: at least a millisecond, and at most the
     * period.
     */
    public static long millisToNext(long periodMillis) {
        return periodMillis - Math.floorMod(Math.floorDiv(System.nanoTime(), 1_000_000), periodMillis);
    }
}
