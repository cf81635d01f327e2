package io.millrace.service.validation;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.status.Notifier;
import io.millrace.store.PipelineStore;
import java.util.List;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Warns at each start of keys that an earlier release accepted and that saving would now refuse. They are still
 * written.
 */
@Component
final class StoredKeyCheck {
    private final PipelineStore store;
    private final Notifier notifier;

    StoredKeyCheck(PipelineStore store, Notifier notifier) {
        this.store = store;
        this.notifier = notifier;
    }

    @EventListener(ApplicationReadyEvent.class)
    void warn() {
        List<Pipeline> stored = store.all();
        for (Pipeline pipeline : stored) {
            KeyValidator.faults(pipeline, stored)
                    .values()
                    .forEach(fault -> notifier.send(
                            Notifier.Level.WARNING, Notifier.Subject.ofPipeline(pipeline.id()), fault.toString()));
        }
    }
}
