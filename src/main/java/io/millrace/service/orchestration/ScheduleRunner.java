package io.millrace.service.orchestration;

import io.millrace.engine.route.FinishedCopies;
import io.millrace.engine.route.SyncStateTable;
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
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.springframework.stereotype.Component;
import org.springframework.util.StringUtils;

/**
 * Fires the schedules that are due. Every replica tries to. Moving a schedule to its next time and storing its command
 * are one transaction, so the schedule fires exactly once even if a replica dies.
 *
 * <p>Times that passed while no replica was up count as one, the latest. Schedules fire in the order of those times, so
 * a pair that holds and starts leaves the entities as it would have without the downtime.
 */
@Component
final class ScheduleRunner {

    /** A copy or a verification that was planned for the night must not load the source at noon. */
    private static final Duration MAX_DELAY_OF_HEAVY_WORK = Duration.ofHours(1);

    private final PipelineStore pipelines;
    private final ScheduleStore schedules;
    private final GroupStore groups;
    private final CommandService commands;
    private final DeferredStartService starts;
    private final SyncStateTable syncStates;
    private final ScheduledVerifications verifications;
    private final PipelineFiles files;
    private final Notifier notifier;
    private final Audit audit;

    ScheduleRunner(
            PipelineStore pipelines,
            ScheduleStore schedules,
            GroupStore groups,
            CommandService commands,
            DeferredStartService starts,
            SyncStateTable syncStates,
            ScheduledVerifications verifications,
            PipelineFiles files,
            Notifier notifier,
            Audit audit) {
        this.pipelines = pipelines;
        this.schedules = schedules;
        this.groups = groups;
        this.commands = commands;
        this.starts = starts;
        this.syncStates = syncStates;
        this.verifications = verifications;
        this.files = files;
        this.notifier = notifier;
        this.audit = audit;
    }

    /** Records the outcome of verifications that have ended, and fires the pipeline's schedules that are due. */
    void runDue(String pipelineId, Instant now) {
        List<StoredSchedule> all = schedules.read(pipelineId);
        all.stream().filter(StoredSchedule::isRunning).forEach(running -> recordIfEnded(pipelineId, running, now));
        if (all.stream().anyMatch(stored -> stored.isDue(now))) {
            List<Firing> fired = new ArrayList<>();
            pipelines.atomically(() -> {
                fireDue(pipelines.get(pipelineId), now, fired);
                return pipelines.get(pipelineId);
            });
            fired.forEach(firing -> complete(pipelineId, firing));
        } else if (all.stream().noneMatch(StoredSchedule::isRunning)) {
            schedules.deleteEmptied(pipelineId);
        }
    }

    private void fireDue(Pipeline pipeline, Instant now, List<Firing> fired) {
        List<Due> due = schedules.read(pipeline.id()).stream()
                .filter(stored -> stored.isDue(now))
                .map(stored -> new Due(stored, stored.schedule().times().latest(stored.nextAt(), now)))
                .sorted(Comparator.comparing(Due::at))
                .toList();
        for (Due each : due) {
            StoredSchedule stored = each.stored();
            // A schedule whose verification still runs skips this time, and keeps that run so as to report on it.
            if (schedules.claim(pipeline.id(), stored, stored.schedule().times().next(now)) && !stored.isRunning()) {
                Run run = fire(pipeline, each, now);
                schedules.record(pipeline.id(), stored, run);
                fired.add(new Firing(stored, run));
            }
        }
    }

    private Run fire(Pipeline pipeline, Due due, Instant now) {
        String pipelineId = pipeline.id();
        Schedule schedule = due.stored().schedule();
        Action action = schedule.action();
        Run run = new Run(due.at(), now, Outcome.RUNNING, "", "");
        if ((action == Action.SNAPSHOT || action == Action.VERIFY)
                && due.at().plus(MAX_DELAY_OF_HEAVY_WORK).isBefore(now)) {
            return run.then(Outcome.MISSED, "Millrace was down at that time, and for over an hour after it.");
        }
        if (starts.isInMaintenance(pipelineId)) {
            return run.then(Outcome.SKIPPED, "The pipeline was in maintenance.");
        }
        if (files.originOf(pipelineId).filter(PipelineFiles.Origin::gone).isPresent()) {
            return run.then(Outcome.SKIPPED, "The pipeline's file is gone.");
        }
        Set<String> ids = schedule.selection().resolve(pipeline, groups.read(pipelineId));
        if (ids.isEmpty()) {
            return run.then(Outcome.SKIPPED, "It had no entities.");
        }
        List<String> selected = action == Action.SNAPSHOT && schedule.entities().isEmpty()
                ? withoutEventStreams(pipeline, ids)
                : List.copyOf(ids);
        if (selected.isEmpty()) {
            return run.then(Outcome.SKIPPED, "It had only streams of events, which it copies only if it names them.");
        }
        // A verification cannot be part of this transaction, so complete() sends it afterwards.
        int reached = action == Action.VERIFY
                ? selected.size()
                : commands.send(pipelineId, schedule.command(), new Selection.Entities(selected))
                        .entities();
        return switch (action) {
            case START -> run.then(Outcome.DONE, "Started " + count(reached) + ".");
            case HOLD -> run.then(Outcome.DONE, "Held " + count(reached) + ".");
            case SNAPSHOT -> afterRecopy(run, reached, selected.size() - reached, ids.size() - selected.size());
            case VERIFY -> run.then(Outcome.RUNNING, "Verifying " + count(reached) + ".");
        };
    }

    private List<String> withoutEventStreams(Pipeline pipeline, Set<String> ids) {
        FinishedCopies copies = new FinishedCopies(syncStates, pipeline);
        return pipeline.entities().stream()
                .filter(entity -> ids.contains(entity.id()))
                .filter(entity -> !copies.carriesOnlyEvents(entity))
                .map(Entity::id)
                .toList();
    }

    private static Run afterRecopy(Run run, int begun, int skipped, int eventStreams) {
        if (begun == 0) {
            return run.then(Outcome.SKIPPED, "The last snapshot had not ended.");
        }
        return run.then(
                Outcome.DONE,
                "Began a snapshot of " + count(begun)
                        + (skipped == 0 ? "." : ", and passed over " + skipped + " whose last one had not ended.")
                        + (eventStreams == 0
                                ? ""
                                : " Left out " + count(eventStreams) + " with only streams of events."));
    }

    /** Does the part of a run that cannot be in its transaction: it starts the verification, audits and notifies. */
    private void complete(String pipelineId, Firing firing) {
        StoredSchedule before = firing.before();
        Run run = firing.run();
        if (run.outcome() == Outcome.RUNNING) {
            run = verifications.begin(pipelineId, before.schedule(), run);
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
        notifyOfFailure(pipelineId, before, run);
    }

    private void recordIfEnded(String pipelineId, StoredSchedule running, Instant now) {
        Run last = running.lastRun();
        Run ended =
                last == null ? null : verifications.ended(pipelineId, last, now).orElse(null);
        if (ended != null && schedules.record(pipelineId, running, ended)) {
            notifyOfFailure(pipelineId, running, ended);
        }
    }

    /**
     * Notifies of a run that was skipped, was missed or failed, unless the run before it had the same message. A
     * verification sends its own notification about what it finds.
     */
    private void notifyOfFailure(String pipelineId, StoredSchedule before, Run run) {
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

    private record Firing(StoredSchedule before, Run run) {}
}
