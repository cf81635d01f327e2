package io.millrace.engine.worker;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Pauses that double with each failure in a row. It serves one thread. */
public final class Backoff {
    private static final Duration SLOW_FAILURE = Duration.ofSeconds(25);

    private final int freeTries;
    private final Duration first;
    private final Duration longest;
    private long succeededAtNanos = System.nanoTime();
    private int failures;
    private long failedAtNanos;

    /** @param freeTries how many failures are followed by no pause */
    public Backoff(int freeTries, Duration first, Duration longest) {
        this.freeTries = freeTries;
        this.first = first;
        this.longest = longest;
    }

    /** For a connection: one that was merely cut is made again at once, and a server that is back is found in seconds. */
    public static Backoff forConnection() {
        return new Backoff(1, Duration.ofMillis(100), Duration.ofSeconds(5));
    }

    public void failed() {
        failures++;
        failedAtNanos = System.nanoTime();
    }

    public void succeeded() {
        failures = 0;
        succeededAtNanos = System.nanoTime();
    }

    /** Forgets the failures if the last is that long ago. */
    public void forgetAfter(Duration quietTime) {
        if (System.nanoTime() - failedAtNanos > quietTime.toNanos()) {
            succeeded();
        }
    }

    /** Whether it is more than a connection that was cut: it failed again, or took long to fail. */
    public boolean shouldReport() {
        return failures > 1 || failedAtNanos - succeededAtNanos > SLOW_FAILURE.toNanos();
    }

    public int failures() {
        return failures;
    }

    public boolean isDue() {
        return millisLeft() == 0;
    }

    public long millisLeft() {
        if (failures <= freeTries) {
            return 0;
        }
        long pause = Math.min(longest.toMillis(), first.toMillis() << Math.min(failures - freeTries - 1, 20));
        return Math.max(0, pause - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - failedAtNanos));
    }
}
