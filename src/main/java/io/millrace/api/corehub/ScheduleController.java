package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AuditNote;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.PipelineService;
import io.millrace.service.orchestration.Schedule;
import io.millrace.service.orchestration.ScheduleService;
import io.millrace.service.orchestration.StoredSchedule;
import io.millrace.service.spec.InputFields;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Orchestration")
@RestController
@RequestMapping("/pipelines/{pipelineId}/schedules")
class ScheduleController {
    private final PipelineService pipelines;
    private final ScheduleService schedules;

    ScheduleController(PipelineService pipelines, ScheduleService schedules) {
        this.pipelines = pipelines;
        this.schedules = schedules;
    }

    @Operation(summary = "List the schedules, with their next and last runs")
    @RequiresPermission(Permission.VIEW)
    @GetMapping
    List<ScheduleView> listSchedules(@PathVariable String pipelineId) {
        return schedules.of(pipelines.get(pipelineId).id()).stream()
                .map(ScheduleView::of)
                .toList();
    }

    @Operation(summary = "Start, hold, copy or verify at set times")
    @RequiresPermission(Permission.MANAGE)
    @PostMapping
    ScheduleView addSchedule(@RequestBody ScheduleRequest request, @PathVariable String pipelineId) {
        return saved(schedules.add(pipelineId, request.toSchedule()));
    }

    @Operation(summary = "Show a schedule, by id or name")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/{scheduleId}")
    ScheduleView showSchedule(@PathVariable String pipelineId, @PathVariable String scheduleId) {
        return ScheduleView.of(schedules.get(pipelines.get(pipelineId).id(), scheduleId));
    }

    @Operation(summary = "Replace a schedule, by id or name; its last run stays")
    @RequiresPermission(Permission.MANAGE)
    @PutMapping("/{scheduleId}")
    ScheduleView replaceSchedule(
            @RequestBody ScheduleRequest request, @PathVariable String pipelineId, @PathVariable String scheduleId) {
        return saved(schedules.replace(pipelineId, scheduleId, request.toSchedule()));
    }

    @Operation(summary = "Delete a schedule, by id or name")
    @RequiresPermission(Permission.MANAGE)
    @DeleteMapping("/{scheduleId}")
    Map<String, String> deleteSchedule(@PathVariable String pipelineId, @PathVariable String scheduleId) {
        schedules.delete(pipelineId, scheduleId);
        return Map.of();
    }

    private static ScheduleView saved(StoredSchedule stored) {
        AuditNote.about(stored.schedule().summary());
        return ScheduleView.of(stored);
    }

    /** A schedule can be sent back as it was shown. */
    @JsonIgnoreProperties({"scheduleId", "nextRunAt", "lastRun"})
    record ScheduleRequest(
            String name,

            @Schema(description = "Five fields as in a crontab, or six with seconds first")
            String cron,

            @Schema(description = "Such as Europe/Rome; UTC if left out")
            String timeZone,

            Schedule.@Nullable Action action,

            @Schema(description = "An id or a name") @JsonAlias("group")
            String groupId,

            @Schema(description = "Ids or names; with neither these nor a group, the whole pipeline")
            @JsonFormat(with = JsonFormat.Feature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
            List<String> entities,

            boolean repair,
            boolean paused,
            @JsonAnySetter @Schema(hidden = true) Map<String, @Nullable Object> others) {

        Schedule toSchedule() {
            InputFields.refuseUnknown(others.keySet(), "A schedule", InputFields.namesOf(ScheduleRequest.class));
            if (action == null) {
                throw Refusal.invalid("'action' is missing.", "Give START, HOLD, SNAPSHOT or VERIFY.");
            }
            return new Schedule(name, cron, timeZone, action, groupId, entities, repair, paused);
        }
    }

    record ScheduleView(
            String scheduleId,
            String name,
            String cron,
            String timeZone,
            Schedule.Action action,
            @Nullable String groupId,
            List<String> entities,
            boolean repair,
            boolean paused,
            @Nullable Instant nextRunAt,
            @Nullable RunView lastRun) {

        static ScheduleView of(StoredSchedule stored) {
            Schedule schedule = stored.schedule();
            StoredSchedule.Run run = stored.lastRun();
            return new ScheduleView(
                    stored.id(),
                    schedule.name(),
                    schedule.cron(),
                    schedule.timeZone(),
                    schedule.action(),
                    schedule.group().isEmpty() ? null : schedule.group(),
                    schedule.entities(),
                    schedule.repair(),
                    schedule.paused(),
                    schedule.paused() ? null : stored.nextAt(),
                    run == null ? null : RunView.of(run));
        }
    }

    record RunView(
            Instant dueAt,
            Instant firedAt,
            StoredSchedule.Outcome outcome,
            String message,
            @Nullable String verificationId) {

        static RunView of(StoredSchedule.Run run) {
            return new RunView(
                    run.dueAt(),
                    run.at(),
                    run.outcome(),
                    run.message(),
                    run.verificationId().isEmpty() ? null : run.verificationId());
        }
    }
}
