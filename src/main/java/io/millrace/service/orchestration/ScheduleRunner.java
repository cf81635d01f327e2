package io.millrace.service.orchestration;

import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.DesiredState.WriteMethod;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.model.problem.Refusal;
import io.millrace.model.status.Notifier;
import io.millrace.security.Actor;
import io.millrace.security.Audit;
import io.millrace.service.orchestration.Schedule.Action;
import io.millrace.service.orchestration.StoredSchedule.Outcome;
import io.millrace.service.orchestration.StoredSchedule.Run;
import io.millrace.store.PipelineStore;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;
import org.springframework.util.StringUtils;

/**
 * Fires the schedules that are due. Every replica tries. Moving a schedule to its next time and storing its command are
 * one transaction, so it fires once, whoever dies when.
 *
 * <p>Times that passed while no replica was up count as one, the latest. Schedules fire in the order of those times, so
 * a pair that holds and starts leaves the entities as it would have.
 */
@Component
final class ScheduleRunner {

    /** A copy or a verification that was planned for the night must not load the source at noon. */
    private static final Duration LATEST_FOR_HEAVY_WORK = Duration.ofHours(1);

    private final PipelineStore pipelines;
    private final ScheduleStore schedules;
    private final GroupStore groups;
    private final Dispatcher dispatcher;
    private final ScheduledVerifications verifications;
    private final PipelineFiles files;
    private final Notifier notifier;
    private final Audit audit;

    ScheduleRunner(
            PipelineStore pipelines,
            ScheduleStore schedules,
            GroupStore groups,
            Dispatcher dispatcher,
            ScheduledVerifications verifications,
            PipelineFiles files,
            Notifier notifier,
            Audit audit) {
        this.pipelines = pipelines;
        this.schedules = schedules;
        this.groups = groups;
        this.dispatcher = dispatcher;
        this.verifications = verifications;
        this.files = files;
        this.notifier = notifier;
        this.audit = audit;
    }

    void attend(String pipelineId, Instant now) {
        List<StoredSchedule> all = schedules.read(pipelineId);
        all.stream().filter(StoredSchedule::isRunning).forEach(running -> follow(pipelineId, running, now));
        if (all.stream().anyMatch(stored -> stored.isDue(now))) {
            List<Firing> fired = new ArrayList<>();
            pipelines.update(pipelineId, pipeline -> fireDue(pipeline, now, fired));
            fired.forEach(firing -> complete(pipelineId, firing));
        } else if (all.stream().noneMatch(StoredSchedule::isRunning)) {
            schedules.deleteEmptied(pipelineId);
        }
    }

    private Pipeline fireDue(Pipeline pipeline, Instant now, List<Firing> fired) {
        List<Due> due = schedules.read(pipeline.id()).stream()
                .filter(stored -> stored.isDue(now))
                .map(stored -> new Due(stored, stored.schedule().timetable().latest(stored.nextAt(), now)))
                .sorted(Comparator.comparing(Due::at))
                .toList();
        return dispatcher.change(pipeline, lineup -> {
            for (Due each : due) {
                StoredSchedule stored = each.stored();
                // One whose verification still runs lets this time pass, and keeps that run to report on.
                if (schedules.claim(
                                pipeline.id(),
                                stored,
                                stored.schedule().timetable().next(now))
                        && !stored.isRunning()) {
                    Set<String> entityIds = entityIds(pipeline, stored.schedule());
                    Run run = fire(pipeline.id(), lineup, entityIds, each, now);
                    schedules.record(pipeline.id(), stored, run);
                    fired.add(new Firing(stored, run, entityIds));
                }
            }
        });
    }

    private Run fire(String pipelineId, StartPlan lineup, Set<String> entityIds, Due due, Instant now) {
        Action action = due.stored().schedule().action();
        Run run = new Run(due.at(), now, Outcome.RUNNING, "", "");
        if ((action == Action.SNAPSHOT || action == Action.VERIFY)
                && due.at().plus(LATEST_FOR_HEAVY_WORK).isBefore(now)) {
            return run.then(Outcome.MISSED, "Millrace was down at that time, and for over an hour after it.");
        }
        if (dispatcher.isInMaintenance(pipelineId)) {
            return run.then(Outcome.SKIPPED, "The pipeline was in maintenance.");
        }
        if (files.originOf(pipelineId).filter(PipelineFiles.Origin::gone).isPresent()) {
            return run.then(Outcome.SKIPPED, "The pipeline's file is gone.");
        }
        if (entityIds.isEmpty()) {
            return run.then(Outcome.SKIPPED, "It had no entities.");
        }
        return switch (action) {
            case START -> {
                lineup.command(
                        entityIds,
                        desiredState ->
                                desiredState.inMode(DesiredState.Mode.RUN).copying(true));
                yield run.then(Outcome.DONE, "Started " + count(entityIds.size()) + ".");
            }
            case HOLD -> {
                lineup.command(entityIds, DesiredState::stop);
                yield run.then(Outcome.DONE, "Held " + count(entityIds.size()) + ".");
            }
            case SNAPSHOT -> snapshot(lineup, entityIds, run);
            case VERIFY -> run.then(Outcome.RUNNING, "Verifying " + count(entityIds.size()) + ".");
        };
    }

    /** A copy that takes longer than the schedule's period would never end if each firing began it anew. */
    private static Run snapshot(StartPlan lineup, Set<String> entityIds, Run run) {
        Set<String> idle = new HashSet<>(entityIds);
        idle.removeIf(lineup::isCopying);
        if (idle.isEmpty()) {
            return run.then(Outcome.SKIPPED, "The last snapshot had not ended.");
        }
        lineup.command(
                idle,
                desiredState -> desiredState.mode() == DesiredState.Mode.RUN
                        ? desiredState.redo(true, WriteMethod.AUTOMATIC)
                        : desiredState.copyOnce(WriteMethod.AUTOMATIC));
        int busy = entityIds.size() - idle.size();
        return run.then(
                Outcome.DONE,
                "Began a snapshot of " + count(idle.size())
                        + (busy == 0 ? "." : ", and passed over " + busy + " whose last one had not ended."));
    }

    private Set<String> entityIds(Pipeline pipeline, Schedule schedule) {
        if (!schedule.entities().isEmpty()) {
            return Set.copyOf(schedule.entities());
        }
        GroupMembership grouping = groups.read(pipeline.id());
        return pipeline.entities().stream()
                .map(Entity::id)
                .filter(id ->
                        schedule.group().isEmpty() || grouping.groupIdOf(id).equals(schedule.group()))
                .collect(Collectors.toSet());
    }

    /** What cannot be part of the transaction. */
    private void complete(String pipelineId, Firing firing) {
        StoredSchedule before = firing.before();
        Run run = firing.run();
        if (run.outcome() == Outcome.RUNNING) {
            run = verifications.begin(
                    pipelineId, firing.entityIds(), before.schedule().repair(), run);
            schedules.record(
                    pipelineId, new StoredSchedule(before.id(), before.schedule(), before.nextAt(), firing.run()), run);
        }
        audit.record(
                Actor.system("schedule " + before.schedule().name()),
                StringUtils.capitalize(before.schedule().action().name().toLowerCase(Locale.ROOT)),
                pipelineId,
                "Due at " + run.dueAt() + ". " + run.message(),
                run.outcome() == Outcome.DONE || run.outcome() == Outcome.RUNNING
                        ? Audit.Outcome.DONE
                        : Audit.Outcome.FAILED);
        report(pipelineId, before, run);
    }

    private void follow(String pipelineId, StoredSchedule running, Instant now) {
        Run last = running.lastRun();
        Run ended =
                last == null ? null : verifications.ended(pipelineId, last, now).orElse(null);
        if (ended != null && schedules.record(pipelineId, running, ended)) {
            report(pipelineId, running, ended);
        }
    }

    /** The same bad news is told once, however often the schedule fires. A verification tells of its own findings. */
    private void report(String pipelineId, StoredSchedule before, Run run) {
        Run last = before.lastRun();
        String what = switch (run.outcome()) {
            case SKIPPED -> "was skipped";
            case MISSED -> "missed its time";
            case FAILED -> "failed";
            case RUNNING, DONE, DIFFERS, INCOMPLETE -> "";
        };
        if (!what.isEmpty() && (last == null || !last.message().equals(run.message()))) {
            notifier.send(
                    run.outcome() == Outcome.FAILED ? Notifier.Level.ERROR : Notifier.Level.WARNING,
                    Notifier.Subject.ofPipeline(pipelineId),
                    "The schedule " + Refusal.quote(before.schedule().name()) + " " + what + ". " + run.message());
        }
    }

    private static String count(int entities) {
        return entities + (entities == 1 ? " entity" : " entities");
    }

    private record Due(StoredSchedule stored, Instant at) {}

    private record Firing(StoredSchedule before, Run run, Set<String> entityIds) {}
}
