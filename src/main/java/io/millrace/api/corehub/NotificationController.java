package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.problem.Refusal;
import io.millrace.model.status.Notifier;
import io.millrace.security.Audited;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.NotificationService;
import io.millrace.service.NotificationService.Notification;
import io.millrace.service.orchestration.GroupMembership;
import io.millrace.service.orchestration.GroupService;
import io.millrace.service.spec.InputFields;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Notifications")
@RestController
@RequestMapping("/notifications")
class NotificationController {
    private final NotificationService notifications;
    private final GroupService groups;

    NotificationController(NotificationService notifications, GroupService groups) {
        this.notifications = notifications;
        this.groups = groups;
    }

    @Operation(summary = "List errors, recoveries, rebuilds and warnings, newest first")
    @RequiresPermission(Permission.VIEW)
    @GetMapping
    List<NotificationView> listNotifications(
            @ParameterObject NotificationQuery query,
            @RequestParam(defaultValue = "100") int limit,
            @RequestParam(defaultValue = "0") int offset) {
        CoreHubFormat.checkPage(limit, offset);
        Map<String, GroupMembership> memberships = new HashMap<>();
        return notifications.search(query.toFilter(), limit, offset).stream()
                .map(found -> NotificationView.of(
                        found, memberships.computeIfAbsent(found.subject().pipelineId(), groups::of)))
                .toList();
    }

    @Operation(summary = "Count notifications")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/count")
    NotificationService.Count countNotifications(@ParameterObject NotificationQuery query) {
        return notifications.count(query.toFilter());
    }

    @Operation(summary = "Show a notification")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/{id}")
    NotificationView showNotification(@PathVariable long id) {
        Notification found = get(id);
        return NotificationView.of(found, groups.of(found.subject().pipelineId()));
    }

    @Operation(summary = "Mark a notification as read")
    @RequiresPermission(Permission.MANAGE)
    @Audited("Mark notifications as read")
    @PostMapping("/{id}/read")
    Map<String, String> markRead(@PathVariable long id) {
        notifications.markRead(List.of(get(id).id()));
        return Map.of();
    }

    @Operation(summary = "Mark some notifications as read or, without a list, all")
    @RequiresPermission(Permission.MANAGE)
    @Audited("Mark notifications as read")
    @PostMapping("/read")
    Map<String, String> markSeveralRead(@RequestBody @Nullable NotificationIds request) {
        List<Long> ids = request == null ? null : request.notificationsId();
        if (ids == null) {
            // A request without ids marks all notifications, so a misspelt field must not be ignored.
            InputFields.refuseUnknown(
                    request == null ? List.of() : request.others().keySet(), "The request", List.of("notificationsId"));
            notifications.markAllRead();
        } else {
            notifications.markRead(ids);
        }
        return Map.of();
    }

    private Notification get(long id) {
        return notifications
                .find(id)
                .orElseThrow(() -> Refusal.notFound(
                        "There is no notification " + id + ".",
                        "GET /notifications lists them; the newest " + NotificationService.KEPT + " are kept."));
    }

    record NotificationIds(
            @JsonSetter(nulls = Nulls.SET) @Nullable List<Long> notificationsId,
            @JsonAnySetter @Schema(hidden = true) Map<String, @Nullable Object> others) {}

    record NotificationView(
            long id,
            Instant timestamp,
            Notifier.Level level,
            String message,
            @Nullable String pipelineId,
            @Nullable String agentId,
            @Nullable String entityId,
            @Nullable String groupId,
            boolean read) {
        static NotificationView of(Notification notification, GroupMembership membership) {
            Notifier.Subject subject = notification.subject();
            return new NotificationView(
                    notification.id(),
                    notification.sentAt(),
                    notification.level(),
                    notification.message(),
                    orAbsent(subject.pipelineId()),
                    orAbsent(subject.agentId()),
                    orAbsent(subject.entityId()),
                    subject.entityId().isEmpty() ? null : membership.groupIdOf(subject.entityId()),
                    notification.read());
        }

        private static @Nullable String orAbsent(String id) {
            return id.isEmpty() ? null : id;
        }
    }
}
