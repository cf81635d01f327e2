package io.millrace.service.orchestration;

import io.millrace.engine.worker.BackgroundTask;
import io.millrace.engine.worker.WorkerErrors;
import io.millrace.model.problem.Problem;
import io.millrace.util.PollSchedule;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A background task that polls the store on a thread of its own for as long as the service runs. */
public abstract class StorePoller extends BackgroundTask {

    private static final Logger log = LoggerFactory.getLogger(StorePoller.class);
    private static final Duration REPEAT_COMPLAINT = Duration.ofMinutes(1);

    private final String name;
    private final long pauseMillis;
    private volatile long quietUntilMillis;

    protected StorePoller(String name, Duration pause) {
        super(name, Duration.ofSeconds(5));
        this.name = name;
        this.pauseMillis = pause.toMillis();
    }

    protected abstract void tick();

    /**
     * Runs the work. A failure, such as an unreachable store, is logged at most once a minute, and the next tick
     * retries.
     */
    protected final void attempt(Runnable work) {
        try {
            work.run();
        } catch (RuntimeException | OutOfMemoryError failure) {
            if (isRunning() && System.currentTimeMillis() >= quietUntilMillis) {
                quietUntilMillis = System.currentTimeMillis() + REPEAT_COMPLAINT.toMillis();
                Problem problem = WorkerErrors.describe(failure);
                log.error("The {} are held up. {}", name, problem);
            }
        }
    }

    @Override
    public final void start() {
        begin(this::run);
    }

    private void run() {
        while (isRunning()) {
            attempt(this::tick);
            sleep(PollSchedule.millisToNext(pauseMillis));
        }
    }
}
