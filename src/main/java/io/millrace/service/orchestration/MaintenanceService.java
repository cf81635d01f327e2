package io.millrace.service.orchestration;

import io.millrace.model.status.Notifier;
import io.millrace.store.PipelineStore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.stereotype.Service;

/** Holds a whole pipeline, and later resumes exactly what ran. Entering or leaving twice changes nothing. */
@Service
public final class MaintenanceService {

    private final PipelineStore pipelines;
    private final DeferredStartStore deferrals;
    private final Dispatcher dispatcher;
    private final Notifier notifier;

    MaintenanceService(
            PipelineStore pipelines, DeferredStartStore deferrals, Dispatcher dispatcher, Notifier notifier) {
        this.pipelines = pipelines;
        this.deferrals = deferrals;
        this.dispatcher = dispatcher;
        this.notifier = notifier;
    }

    public void enter(String pipelineId) {
        set(pipelineId, true, "Maintenance began: nothing is written to Redis, and changes wait in the journal.");
    }

    public void exit(String pipelineId) {
        set(pipelineId, false, "Maintenance ended: what ran before it goes on.");
    }

    private void set(String pipelineId, boolean on, String news) {
        AtomicBoolean changed = new AtomicBoolean();
        pipelines.update(pipelineId, pipeline -> {
            changed.set(deferrals.setMaintenance(pipelineId, on));
            return dispatcher.settle(pipeline);
        });
        if (changed.get()) {
            notifier.send(Notifier.Level.INFO, Notifier.Subject.ofPipeline(pipelineId), news);
        }
    }
}
