package io.millrace.source.sql;

import io.millrace.model.problem.ProblemException;
import io.millrace.util.PollSchedule;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a task each second on a thread of its own, beside a call that may block. */
public final class PeriodicTask implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PeriodicTask.class);
    private static final long TICK_MILLIS = 1000;

    private final Thread thread;
    private volatile boolean closed;

    public PeriodicTask(String name, Runnable task) {
        thread = new Thread(() -> repeat(task), name);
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

    private void repeat(Runnable task) {
        for (pause(TICK_MILLIS); !closed; pause(PollSchedule.millisToNext(TICK_MILLIS))) {
            try {
                task.run();
            } catch (ProblemException failure) {
                // If the server is away, the call that this one accompanies fails too, and reports it.
                LOG.debug("A look at the source failed", failure);
            }
        }
    }
}
