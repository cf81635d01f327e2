package io.millrace.orchestration;

import io.millrace.change.Problem;
import io.millrace.sync.worker.Failures;
import io.millrace.sync.worker.WorkerThread;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;

/** Looks at the store again and again, on a thread of its own, for as long as the service runs. */
public abstract class Ticker implements SmartLifecycle {

    private static final Logger log = LoggerFactory.getLogger(Ticker.class);
    private static final Duration REPEAT_COMPLAINT = Duration.ofMinutes(1);

    private final String name;
    private final long pauseMillis;
    private final WorkerThread thread;
    private volatile boolean running;
    private volatile long quietUntilMillis;

    protected Ticker(String name, Duration pause) {
        this.name = name;
        this.pauseMillis = pause.toMillis();
        this.thread = new WorkerThread(name);
    }

    protected abstract void tick();

    /** Work that fails, as it does while the store is away, is logged now and then, and found again at the next tick. */
    protected final void attempt(Runnable work) {
        try {
            work.run();
        } catch (RuntimeException | OutOfMemoryError failure) {
            if (running && System.currentTimeMillis() >= quietUntilMillis) {
                quietUntilMillis = System.currentTimeMillis() + REPEAT_COMPLAINT.toMillis();
                Problem problem = Failures.describe(failure);
                log.error("The {} are held up. {}", name, problem);
            }
        }
    }

    @Override
    public void start() {
        running = true;
        thread.start(() -> {
            while (thread.isWanted()) {
                attempt(this::tick);
                thread.sleep(pauseMillis);
            }
        });
    }

    @Override
    public void stop() {
        running = false;
        thread.askToStop();
        thread.awaitEnd(Duration.ofSeconds(5));
    }

    @Override
    public final boolean isRunning() {
        return running;
    }
}
