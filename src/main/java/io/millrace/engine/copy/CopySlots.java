package io.millrace.engine.copy;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The threads on which a pipeline's tables are copied, {@code maxSnapshotConcurrency} at once. A copy at a cut goes
 * first, because its snapshot is open while it waits. A mirror's pass holds nothing between two chunks, and makes way.
 */
public final class CopySlots {
    private final BlockingQueue<Runnable> waiting = new PriorityBlockingQueue<>();
    private final ThreadPoolExecutor threads;
    private final AtomicLong arrivals = new AtomicLong();

    public CopySlots(ThreadFactory factory) {
        threads = new ThreadPoolExecutor(1, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, waiting, factory);
        threads.allowCoreThreadTimeOut(true);
    }

    public void limitTo(long tablesAtOnce) {
        int limit = (int) tablesAtOnce;
        // The pool refuses a core size above its maximum.
        threads.setMaximumPoolSize(Math.max(limit, limit()));
        threads.setCorePoolSize(limit);
        threads.setMaximumPoolSize(limit);
    }

    int limit() {
        return threads.getCorePoolSize();
    }

    /** Returns the source of the further threads that a copy has for itself. */
    public ThreadFactory helpers() {
        return threads.getThreadFactory();
    }

    void runFirst(Runnable work) {
        threads.execute(new Turn(true, arrivals.incrementAndGet(), work));
    }

    void run(Runnable work) {
        threads.execute(new Turn(false, arrivals.incrementAndGet(), work));
    }

    void runAfter(long millis, Runnable work) {
        CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, this::run)
                .execute(work);
    }

    boolean isSnapshotWaiting() {
        return waiting.peek() instanceof Turn turn && turn.holdsSnapshot();
    }

    public boolean isBusy() {
        return isAnyWaiting() || threads.getActiveCount() > 0;
    }

    boolean isAnyWaiting() {
        return !waiting.isEmpty();
    }

    private record Turn(boolean holdsSnapshot, long arrival, Runnable work) implements Runnable, Comparable<Turn> {
        @Override
        public void run() {
            work.run();
        }

        @Override
        public int compareTo(Turn other) {
            return holdsSnapshot == other.holdsSnapshot ? Long.compare(arrival, other.arrival) : holdsSnapshot ? -1 : 1;
        }
    }
}
