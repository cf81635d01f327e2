package io.millrace.engine.worker;

import java.time.Duration;
import org.springframework.context.SmartLifecycle;

/** The base class of a Spring bean that works on a thread of its own, which starts and stops with the service. */
public abstract class BackgroundTask implements SmartLifecycle {
    private final WorkerThread thread;
    private final Duration stopTimeout;
    private volatile boolean running;

    /** @param stopTimeout how long the service's shutdown waits for the work to end */
    protected BackgroundTask(String name, Duration stopTimeout) {
        this.thread = new WorkerThread(name);
        this.stopTimeout = stopTimeout;
    }

    /**
     * Starts the thread; a subclass calls this from {@link #start}. The work must return soon after {@link #isRunning}
     * has become false.
     */
    protected final void begin(Runnable work) {
        running = true;
        thread.start(work);
    }

    /** Sleeps for the given time, or until the task is stopped. */
    protected final void sleep(long millis) {
        thread.sleep(millis);
    }

    @Override
    public void stop() {
        running = false;
        thread.askToStop();
        thread.awaitEnd(stopTimeout);
    }

    @Override
    public final boolean isRunning() {
        return running;
    }
}
