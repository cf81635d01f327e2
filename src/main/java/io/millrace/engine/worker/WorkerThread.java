package io.millrace.engine.worker;

import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * A daemon thread that sleeps until it is woken, and ends when asked to. A wake-up that comes before the sleep is not
 * lost.
 */
public final class WorkerThread {
    private final String name;
    private final Semaphore wakeUps = new Semaphore(0);
    private final Semaphore running = new Semaphore(1);
    private volatile boolean stopping;

    public WorkerThread(String name) {
        this.name = "millrace-" + name;
    }

    public void start(Runnable work) {
        running.acquireUninterruptibly();
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } finally {
                        running.release();
                    }
                },
                name);
        thread.setDaemon(true);
        thread.start();
    }

    public boolean shouldRun() {
        return !stopping;
    }

    public void wake() {
        if (wakeUps.availablePermits() == 0) {
            wakeUps.release();
        }
    }

    public void sleep(long millis) {
        if (!stopping && acquire(wakeUps, millis)) {
            wakeUps.drainPermits();
        }
    }

    public void askToStop() {
        stopping = true;
        wake();
    }

    /** Waits up to the limit for the thread to end, and returns whether it has. */
    public boolean awaitEnd(Duration limit) {
        boolean ended = acquire(running, limit.toMillis());
        if (ended) {
            running.release();
        }
        return ended;
    }

    private static boolean acquire(Semaphore semaphore, long millis) {
        try {
            return semaphore.tryAcquire(millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
