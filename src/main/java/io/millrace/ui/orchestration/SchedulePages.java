package io.millrace.ui.orchestration;

import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AuditNote;
import io.millrace.security.Audited;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.orchestration.CronTimes;
import io.millrace.service.orchestration.GroupMembership;
import io.millrace.service.orchestration.GroupService;
import io.millrace.service.orchestration.Schedule;
import io.millrace.service.orchestration.ScheduleService;
import io.millrace.service.orchestration.StoredSchedule;
import io.millrace.ui.Flash;
import io.millrace.ui.orchestration.PipelineFrames.PipelineFrame;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Instant;
import java.util.List;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

@Controller
@RequestMapping("/ui/pipelines/{pipelineId}/schedules")
class SchedulePages {
    private static final Schedule BLANK =
            new Schedule("", "0 3 * * *", "", Schedule.Action.VERIFY, "", List.of(), false, false);
    private static final int UPCOMING = 3;

    private final PipelineFrames frames;
    private final ScheduleService schedules;
    private final GroupService groups;

    SchedulePages(PipelineFrames frames, ScheduleService schedules, GroupService groups) {
        this.frames = frames;
        this.schedules = schedules;
        this.groups = groups;
    }

    @RequiresPermission(Permission.VIEW)
    @GetMapping
    ModelAndView showSchedules(@PathVariable String pipelineId) {
        PipelineFrame frame = frames.of(pipelineId);
        GroupMembership membership = groups.of(pipelineId);
        return new ModelAndView("orchestration/schedules")
                .addObject("frame", frame)
                .addObject(
                        "rows",
                        schedules.of(pipelineId).stream()
                                .map(stored -> ScheduleRow.of(stored, frame, membership))
                                .toList());
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/form")
    ModelAndView scheduleForm(@PathVariable String pipelineId, @RequestParam(defaultValue = "") String id) {
        return new ModelAndView("orchestration/schedule-form :: editor")
                .addObject("frame", frames.of(pipelineId))
                .addObject("id", id)
                .addObject(
                        "schedule",
                        id.isEmpty() ? BLANK : schedules.get(pipelineId, id).schedule())
                .addObject("groups", groups.of(pipelineId).all());
    }

    /** Shows, while the user types, what the expression means. */
    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/upcoming")
    ModelAndView upcoming(
            @RequestParam(defaultValue = "") String cron, @RequestParam(defaultValue = "") String timeZone) {
        ModelAndView view = new ModelAndView("orchestration/upcoming");
        try {
            CronTimes timetable = CronTimes.parse(cron, timeZone);
            return view.addObject(
                    "times",
                    timetable.upcoming(Instant.now(), UPCOMING).stream()
                            .map(time -> ScheduleRow.time(time, timetable.zone()))
                            .toList());
        } catch (ProblemException refusal) {
            return view.addObject("fault", refusal.problem());
        }
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping
    ResponseEntity<Void> saveSchedule(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") String id,
            @RequestParam(defaultValue = "") String name,
            @RequestParam(defaultValue = "") String cron,
            @RequestParam(defaultValue = "") String timeZone,
            @RequestParam("command") Schedule.Action action,
            @RequestParam String subject,
            @RequestParam(defaultValue = "") List<String> entity,
            @RequestParam(defaultValue = "false") boolean repair,
            @RequestParam(defaultValue = "false") boolean paused,
            HttpServletResponse response) {
        // The subject is "pipeline", "entities" or a group's id. Fields that the choices hide are still sent.
        boolean listed = subject.equals("entities");
        if (listed && entity.isEmpty()) {
            throw Refusal.invalid("No entity is ticked.", "Tick some, or choose the whole pipeline.");
        }
        Schedule draft = new Schedule(
                name,
                cron,
                timeZone,
                action,
                listed || subject.equals("pipeline") ? "" : subject,
                listed ? entity : List.of(),
                repair && action == Schedule.Action.VERIFY,
                paused);
        return saved(
                pipelineId,
                id.isEmpty() ? schedules.add(pipelineId, draft) : schedules.replace(pipelineId, id, draft),
                "Saved",
                response);
    }

    @RequiresPermission(Permission.MANAGE)
    @Audited("Pause or resume schedule")
    @PostMapping("/{scheduleId}/pause")
    ResponseEntity<Void> pauseSchedule(
            @PathVariable String pipelineId,
            @PathVariable String scheduleId,
            @RequestParam boolean paused,
            HttpServletResponse response) {
        Schedule changed = schedules.get(pipelineId, scheduleId).schedule().pausedIf(paused);
        return saved(
                pipelineId,
                schedules.replace(pipelineId, scheduleId, changed),
                paused ? "Paused" : "Resumed",
                response);
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/{scheduleId}/delete")
    ResponseEntity<Void> deleteSchedule(
            @PathVariable String pipelineId, @PathVariable String scheduleId, HttpServletResponse response) {
        StoredSchedule stored = schedules.get(pipelineId, scheduleId);
        schedules.delete(pipelineId, scheduleId);
        return saved(pipelineId, stored, "Deleted", response);
    }

    private static ResponseEntity<Void> saved(
            String pipelineId, StoredSchedule stored, String verb, HttpServletResponse response) {
        AuditNote.about(stored.schedule().summary());
        return Flash.redirect(
                "/ui/pipelines/" + pipelineId + "/schedules",
                verb + " the schedule " + stored.schedule().name() + ".",
                response);
    }
}
