package io.millrace.engine.worker;

import java.time.Duration;
import org.springframework.context.SmartLifecycle;

/** Work on a thread of its own, which starts and stops with the service. */
public abstract class BackgroundTask implements SmartLifecycle {
    private final WorkerThread thread;
    private final Duration stopTimeout;
    private volatile boolean running;

    /** @param stopTimeout how long the service's stop waits for the work to end */
    protected BackgroundTask(String name, Duration stopTimeout) {
        this.thread = new WorkerThread(name);
        this.stopTimeout = stopTimeout;
    }

    /** For {@link #start}. The work returns soon after {@link #isRunning} has become false. */
    protected final void begin(Runnable work) {
        running = true;
        thread.start(work);
    }

    /** A stop cuts it short. */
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
