package io.millrace.source;

import io.millrace.model.problem.ProblemException;
import io.millrace.util.PollSchedule;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats a task on a thread of its own, to watch over a call that may block. */
public final class PeriodicTask implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PeriodicTask.class);

    private final Thread thread;
    private volatile boolean closed;

    public PeriodicTask(String name, Duration period, Runnable task) {
        thread = new Thread(() -> repeat(task, period.toMillis()), name);
        thread.setDaemon(true);
        thread.start();
    }

    /** Does not wait for a run that is under way. */
    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
    }

    private static void pause(long millis) {
        LockSupport.parkNanos(millis * 1_000_000);
    }

    private void repeat(Runnable task, long periodMillis) {
        for (pause(periodMillis); !closed; pause(PollSchedule.millisToNext(periodMillis))) {
            try {
                task.run();
            } catch (ProblemException failure) {
                // If the server is away, the call that this task watches fails too, and reports it.
                LOG.debug("A periodic query of the source failed", failure);
            }
        }
    }
}
