package io.millrace.util;

/**
 * Makes the polls of all pipelines coincide. A lone poll finds nothing of its code in the processor's caches, and costs
 * far more than one that follows its like.
 */
public final class PollSchedule {
    private PollSchedule() {}

    /** How long to wait for the next turn of all who poll with that period: at least a millisecond, at most the period. */
    public static long millisToNext(long periodMillis) {
        return periodMillis - Math.floorMod(Math.floorDiv(System.nanoTime(), 1_000_000), periodMillis);
    }
}
