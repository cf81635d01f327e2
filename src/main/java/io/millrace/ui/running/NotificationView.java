package io.millrace.ui.running;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.status.Notifier;
import io.millrace.service.NotificationService.Notification;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * A notification with the names of what it is about.
 *
 * @param subject empty, as is {@code path}, if it is about no pipeline that still exists
 */
public record NotificationView(
        long id, Instant sentAt, String tone, String level, String message, boolean read, String subject, String path) {
    static NotificationView of(Notification notification, List<Pipeline> pipelines) {
        Notifier.Subject about = notification.subject();
        Optional<Pipeline> pipeline = pipelines.stream()
                .filter(each -> each.id().equals(about.pipelineId()))
                .findFirst();
        Optional<Entity> entity = pipeline.stream()
                .flatMap(each -> each.entities().stream())
                .filter(each -> each.id().equals(about.entityId()))
                .findFirst();
        return new NotificationView(
                notification.id(),
                notification.sentAt(),
                switch (notification.level()) {
                    case INFO -> "info";
                    case WARNING -> "warn";
                    case ERROR -> "bad";
                },
                notification.level().name(),
                notification.message(),
                notification.read(),
                pipeline.map(Pipeline::name).orElse("")
                        + entity.map(each -> " / " + each.name()).orElse(""),
                pipeline.map(each -> "/ui/pipelines/" + each.id()).orElse("")
                        + entity.map(each -> "/entities/" + each.id()).orElse(""));
    }
}
