package io.millrace.service.orchestration;

import java.time.Duration;
import java.time.Instant;
import org.springframework.stereotype.Component;

/**
 * Fires the schedules that are due, and starts the chained entities that need wait no longer. An idle tick costs two
 * small queries, however many pipelines there are.
 */
@Component
final class ScheduleTimer extends StorePoller {

    private final ScheduleStore schedules;
    private final ScheduleRunner runner;
    private final DeferredStartStore deferredStarts;
    private final DeferredStartService starts;

    ScheduleTimer(
            ScheduleStore schedules,
            ScheduleRunner runner,
            DeferredStartStore deferredStarts,
            DeferredStartService starts) {
        super("schedules", Duration.ofMillis(500));
        this.schedules = schedules;
        this.runner = runner;
        this.deferredStarts = deferredStarts;
        this.starts = starts;
    }

    @Override
    protected void tick() {
        for (String pipelineId : schedules.pipelinesWithWork(Instant.now())) {
            attempt(() -> runner.runDue(pipelineId, Instant.now()));
        }
        for (String pipelineId : deferredStarts.pipelinesWaitingForSnapshots()) {
            attempt(() -> starts.releaseWaiting(pipelineId));
        }
    }
}
