package io.millrace.ui.orchestration;

import io.millrace.service.orchestration.GroupMembership;
import io.millrace.service.orchestration.Schedule;
import io.millrace.service.orchestration.StoredSchedule;
import io.millrace.ui.Badge;
import io.millrace.ui.orchestration.PipelineFrames.PipelineFrame;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A schedule in words, with its times in its own zone. */
record ScheduleRow(
        String id,
        Schedule schedule,
        String action,
        String subject,
        String next,
        @Nullable Last last) {

    private static final DateTimeFormatter MINUTES = DateTimeFormatter.ofPattern("EEE d MMM yyyy, HH:mm z", Locale.US);
    private static final DateTimeFormatter SECONDS =
            DateTimeFormatter.ofPattern("EEE d MMM yyyy, HH:mm:ss z", Locale.US);

    static ScheduleRow of(StoredSchedule stored, PipelineFrame frame, GroupMembership membership) {
        Schedule schedule = stored.schedule();
        ZoneId zone = ZoneId.of(schedule.timeZone());
        StoredSchedule.Run run = stored.lastRun();
        return new ScheduleRow(
                stored.id(),
                schedule,
                switch (schedule.action()) {
                    case START -> "Start";
                    case HOLD -> "Hold";
                    case SNAPSHOT -> "Snapshot";
                    case VERIFY -> schedule.repair() ? "Verify and repair" : "Verify";
                },
                subject(schedule, frame, membership),
                time(stored.nextAt(), zone),
                run == null ? null : new Last(badge(run.outcome()), time(run.dueAt(), zone), run.message()));
    }

    static String time(Instant time, ZoneId zone) {
        return (time.getEpochSecond() % 60 == 0 ? MINUTES : SECONDS).format(time.atZone(zone));
    }

    private static String subject(Schedule schedule, PipelineFrame frame, GroupMembership membership) {
        if (!schedule.group().isEmpty()) {
            return "the group " + membership.get(schedule.group()).name();
        }
        return schedule.entities().isEmpty() ? "the whole pipeline" : frame.namesOf(Set.copyOf(schedule.entities()));
    }

    private static Badge badge(StoredSchedule.Outcome outcome) {
        return switch (outcome) {
            case RUNNING -> new Badge("Running", "info");
            case DONE -> new Badge("Done", "ok");
            case DIFFERS -> new Badge("Differs", "bad");
            case INCOMPLETE -> new Badge("Not all judged", "warn");
            case SKIPPED -> new Badge("Skipped", "warn");
            case MISSED -> new Badge("Missed", "warn");
            case FAILED -> new Badge("Failed", "bad");
        };
    }

    record Last(Badge outcome, String time, String message) {}
}
