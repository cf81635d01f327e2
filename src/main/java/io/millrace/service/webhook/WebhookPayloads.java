package io.millrace.service.webhook;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.RowData;
import io.millrace.model.status.Notifier.Level;
import io.millrace.model.status.Notifier.Subject;
import io.millrace.service.NotificationService.Notification;
import io.millrace.service.orchestration.GroupService;
import io.millrace.store.PipelineStore;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** Turns a notification into a delivery with the JSON body that the receiver gets. */
@Component
final class WebhookPayloads {

    private final PipelineStore pipelines;
    private final GroupService groups;

    WebhookPayloads(PipelineStore pipelines, GroupService groups) {
        this.pipelines = pipelines;
        this.groups = groups;
    }

    WebhookDelivery test() {
        return of(new Notification(
                0,
                Instant.ofEpochMilli(System.currentTimeMillis()),
                Level.INFO,
                new Subject("", "", ""),
                "This is a test from Millrace.",
                false));
    }

    WebhookDelivery of(Notification notification) {
        Subject subject = notification.subject();
        String message = RowData.hide(notification.message());
        Optional<Pipeline> pipeline = pipelines.find(subject.pipelineId());
        String pipelineName = pipeline.map(Pipeline::name).orElse("");
        String entityName = pipeline.stream()
                .flatMap(found -> found.entities().stream())
                .filter(entity -> entity.id().equals(subject.entityId()))
                .map(Entity::name)
                .findFirst()
                .orElse("");
        String line = "[" + notification.level() + "] " + (pipelineName.isEmpty() ? "" : pipelineName + ": ") + message;
        Payload payload = new Payload(
                notification.id() == 0 ? "test" : "notification",
                notification.id(),
                notification.sentAt().toString(),
                notification.level(),
                message,
                subject.pipelineId(),
                pipelineName,
                subject.agentId(),
                subject.entityId(),
                entityName,
                entityName.isEmpty() ? "" : groups.of(subject.pipelineId()).groupIdOf(subject.entityId()),
                line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"));
        return new WebhookDelivery(
                "msg_" + UUID.randomUUID().toString().replace("-", ""),
                notification.id(),
                notification.sentAt(),
                notification.level(),
                message,
                JsonMapper.shared().writeValueAsString(payload),
                WebhookDelivery.State.PENDING,
                0,
                notification.sentAt(),
                "");
    }

    /** @param text for a chat's incoming webhook, escaped so that a table's name cannot become a mention or a link */
    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    private record Payload(
            String type,
            long id,
            String timestamp,
            Level level,
            String message,
            String pipelineId,
            String pipelineName,
            String agentId,
            String entityId,
            String entityName,
            String groupId,
            String text) {}
}
