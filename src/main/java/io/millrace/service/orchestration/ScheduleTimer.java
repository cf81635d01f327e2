package io.millrace.service.orchestration;

import java.time.Duration;
import java.time.Instant;
import org.springframework.stereotype.Component;

/** Fires schedules and moves chains on. With nothing to do, a tick is two small queries, however many pipelines there are. */
@Component
final class ScheduleTimer extends StorePoller {

    private final ScheduleStore schedules;
    private final ScheduleRunner firings;
    private final DeferredStartStore deferrals;
    private final Dispatcher dispatcher;

    ScheduleTimer(
            ScheduleStore schedules, ScheduleRunner firings, DeferredStartStore deferrals, Dispatcher dispatcher) {
        super("schedules", Duration.ofMillis(500));
        this.schedules = schedules;
        this.firings = firings;
        this.deferrals = deferrals;
        this.dispatcher = dispatcher;
    }

    @Override
    protected void tick() {
        for (String pipelineId : schedules.pipelinesWithWork(Instant.now())) {
            attempt(() -> firings.attend(pipelineId, Instant.now()));
        }
        for (String pipelineId : deferrals.pipelinesWaitingForSnapshots()) {
            attempt(() -> dispatcher.releaseWaiting(pipelineId));
        }
    }
}
