package io.millrace.engine.delivery;

import static io.millrace.model.problem.Fix.action;
import static io.millrace.model.problem.Fix.setting;

import io.millrace.engine.copy.MirrorPass;
import io.millrace.engine.coverage.Coverage;
import io.millrace.engine.route.CopyReason;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.NextStep;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.Position;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.OngoingProblem;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.Notifier;
import io.millrace.model.status.RouteStatus.State;
import io.millrace.redis.Progress;
import io.millrace.redis.TargetSession;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Carries out each route's {@link NextStep}: it starts a copy, puts the route on a lane, or takes it off. It applies
 * the back-off after failures, and runs only while no batch is in flight.
 */
final class RoutePlanner {
    /** After this long without Redis losing data, the next loss is again repaired without a pause. */
    private static final Duration BACKOFF_RESET = Duration.ofMinutes(15);

    private final PipelineContext context;
    private final TargetSession session;
    private final DeliveryLanes lanes;
    private final BatchSender sender;
    private final Copies copies;
    private final ResumedCopies resumed;
    private final Runnable saveCheckpoint;

    RoutePlanner(
            PipelineContext context,
            BatchSender sender,
            DeliveryLanes lanes,
            Copies copies,
            ResumedCopies resumed,
            Runnable saveCheckpoint) {
        this.context = context;
        this.sender = sender;
        session = sender.session();
        this.lanes = lanes;
        this.copies = copies;
        this.resumed = resumed;
        this.saveCheckpoint = saveCheckpoint;
    }

    void plan(RunningRoute route) {
        Position truncate = route.takeTruncate();
        if (truncate == null || !route.routePart().desiredState().isActive()) {
            takeNextStep(route);
            return;
        }
        MirrorPass interrupted = route.takePass();
        try {
            copies.passes().passTruncate(route, truncate, sender);
            takeNextStep(route);
        } finally {
            if (interrupted != null) {
                interrupted.giveWayTo(route.pass());
            }
        }
    }

    private void takeNextStep(RunningRoute route) {
        RunningJob job = route.job();
        Position at = lanes.positionOf(route);
        Coverage.CaughtUpMark mark = context.coverage().caughtUpMark();
        route.writers().reviewEarlierMapping(route.routePart().desiredState().isActive(), at, mark);
        if (job != null && route.routePart().continues(job.routePart())) {
            catchUpToCut(route, job, at, mark);
            report(route, State.SNAPSHOT, obstacle(route));
            return;
        }
        route.endJob();
        copies.passes().review(route);
        MirrorPass pass = route.pass();
        if (pass != null && pass.copies()) {
            follow(route, State.SNAPSHOT, null);
            return;
        }
        CopyRecord record = settledRecord(route);
        if (record != null && record.isFinished() && record.routeDefinition().snapshotOnly()) {
            compareFunctions(route, record);
        } else if (record != null
                && route.progress() instanceof Progress.Following
                && route.owed() == null
                // Only the copy of an account that may sweep removes the note of a key conflict.
                && session.account().maySweep()
                && route.keyConflictReview().beginIfDue()) {
            route.validity().outdate(record.copyId(), KeyConflictReview.REASON);
        }
        NextStep step = NextStep.of(
                route.routePart(),
                record,
                route.progress(),
                route.reasonToCopyAgain(record, at, mark),
                session.account().maySweep());
        if (step instanceof NextStep.Resume
                && record != null
                && route.routePart().appends()) {
            if (mayWrite(route) && route.failedCopies().isDue()) {
                resumed.resume(route, record);
            }
            report(route, State.SNAPSHOT, obstacle(route));
            return;
        }
        if ((step instanceof NextStep.Deliver || step instanceof NextStep.Resume) && record != null) {
            if (route.owed() != null && pass == null && mayWrite(route)) {
                copies.passes().resume(route, record, at, session);
            }
            follow(route, step instanceof NextStep.Resume ? State.SNAPSHOT : State.ACTIVE, owedSweep(record));
            return;
        }
        boolean wasLevel = route.isLevel();
        route.endPass();
        lanes.leave(route);
        if (step instanceof NextStep.Copy copy) {
            copy(route, copy.reason(), wasLevel);
        } else if (step instanceof NextStep.Stop stop) {
            report(route, State.ERROR, stop.problem());
        } else {
            route.succeeded();
            boolean justCopied = route.routePart().desiredState().isActive();
            report(route, State.HOLD, justCopied ? owedSweep(record) : null);
        }
    }

    /**
     * Delivers the changes before the copy's cut, and then lets the copy send its marker and rows. A stream thus misses
     * no change that the journal still has.
     */
    private void catchUpToCut(RunningRoute route, RunningJob job, Position at, Coverage.CaughtUpMark mark) {
        Position cut = job.limit();
        if (cut == null) {
            return;
        }
        job.reviewCatchUp(cut, !route.hasPosition() || route.validity().mustReplace(route.copyId()), at, mark);
        boolean ended = !job.awaitsCatchUp();
        job.batchQueue().catchingUpAt(ended ? null : at);
        if (ended) {
            lanes.leave(route);
            copies.jobs().releaseBatches(route);
        } else {
            lanes.enter(route);
        }
    }

    /**
     * Checks a copy-only route for a changed hashing key or plug-in. {@link TableVerdict} does the same, but sees only
     * the routes that follow a log.
     */
    private void compareFunctions(RunningRoute route, CopyRecord record) {
        Map<String, Integer> ids = context.transforms()
                .withFunctionIds(
                        record.routeDefinition().mapping(), Objects.requireNonNullElse(record.columnIds(), Map.of()));
        if (!record.hasColumnsOf(ids)) {
            if (!route.routePart().appends()) {
                route.validity()
                        .outdate(
                                record.copyId(),
                                new CopyReason(CopyReason.Kind.OUTDATED, CopyReason.FUNCTIONS_CHANGED));
                return;
            }
            route.errorState()
                    .sendNotification(
                            Notifier.Level.WARNING,
                            CopyReason.FUNCTIONS_CHANGED + " Redis has the old values; a redo sends the table again.");
        }
        // A record from an earlier release gets its function ids here, so that the next change is detected.
        if (!ids.isEmpty() && !ids.equals(record.columnIds())) {
            context.syncState()
                    .amend(
                            route.routePart().key(),
                            record.copyId(),
                            known -> known.adapted(
                                    known.routeDefinition(),
                                    known.footprint(),
                                    known.baseline(),
                                    known.nestedSchema(),
                                    ids));
        }
    }

    /**
     * Returns the route's copy record, after marking it as finished if the checkpoint shows that Redis has the whole
     * copy.
     */
    private @Nullable CopyRecord settledRecord(RunningRoute route) {
        RoutePart.Key key = route.routePart().key();
        CopyRecord record = context.syncState().record(key);
        if (record != null && !record.isFinished() && NextStep.isComplete(record, route.progress())) {
            // If the store has the only checkpoint, it is saved first: a finished copy that the checkpoint lacks would
            // look like lost data.
            if (!session.account().exactlyOnce()) {
                saveCheckpoint.run();
            }
            context.syncState().amend(key, record.copyId(), CopyRecord::finished);
        }
        CopyRecord settled = context.syncState().record(key);
        Long copiedAsOf = settled == null ? null : settled.copiedAsOf();
        if (copiedAsOf != null) {
            // The next copy replaces the record, and until that copy ends the lag counts from this one.
            route.counters().caughtUpAt(copiedAsOf);
        }
        return settled;
    }

    /** Lets the route's changes flow if they may, beside its pass if it has one. */
    private void follow(RunningRoute route, State state, @Nullable Problem otherwise) {
        MirrorPass pass = route.pass();
        if (pass != null) {
            pass.queue().setOpen(mayWrite(route));
        }
        // An entity without deletes waits for its truncate's sweep. After a crash, nothing would tell the rows that it
        // has kept since from those that the truncate removed.
        boolean isReady = pass == null
                ? route.owed() == null
                : pass.hasBegun()
                        && (pass.truncate().isEmpty() || route.routePart().deletes());
        if (isReady && mayWrite(route)) {
            lanes.enter(route);
        } else {
            lanes.leave(route);
        }
        Problem obstacle = obstacle(route);
        Problem failure = obstacle == null && pass != null ? pass.problem() : obstacle;
        report(route, state, failure == null ? otherwise : failure);
    }

    private void report(RunningRoute route, State state, @Nullable Problem problem) {
        route.report(state, problem, lanes.carries(route));
    }

    private void copy(RunningRoute route, CopyReason reason, boolean wasLevel) {
        Problem reasonNotToCopy = reasonNotToCopy(route, reason);
        if (reasonNotToCopy == null && mayWrite(route) && route.failedCopies().isDue()) {
            if (reason.kind() == CopyReason.Kind.TARGET_LOST) {
                route.rebuilds().failed();
            }
            route.setTableProblem(null);
            copies.start(route, reason, wasLevel, session);
        }
        report(route, State.SNAPSHOT, reasonNotToCopy == null ? obstacle(route) : reasonNotToCopy);
    }

    /** Returns why another copy would only fail in the same way, or null if a copy is worth starting. */
    private static @Nullable Problem reasonNotToCopy(RunningRoute route, CopyReason reason) {
        route.rebuilds().forgetAfter(BACKOFF_RESET);
        if (!route.rebuilds().isDue()) {
            return new Problem(
                    Problem.Code.TARGET_LOST_DATA,
                    "Redis keeps losing what is delivered: it was rebuilt "
                            + route.rebuilds().failures() + " times. The next copy starts in "
                            + (route.rebuilds().millisLeft() / 1000 + 1) + " s.",
                    "Give Redis more memory or the policy noeviction, and find what flushes or restarts it.");
        }
        if (reason.isAutomatic() && route.cannotCatchUp()) {
            return new Problem(
                    Problem.Code.JOURNAL,
                    "Twice in a row, the journal dropped changes that were made during the copy before they were read.",
                    Fix.of(
                            "Raise MILLRACE_JOURNAL_MAX_SIZE or {}, then {}.",
                            setting("sourceChangeRetention"),
                            action(Action.REDO)));
        }
        return reason.isAutomatic() ? route.tableProblem() : null;
    }

    private boolean mayWrite(RunningRoute route) {
        return route.retries().isDue() && !session.obstacles().containsKey(route.id());
    }

    /** Returns what keeps the route from working, in Redis or at the source, or null if nothing does. */
    private @Nullable Problem obstacle(RunningRoute route) {
        Problem inRedis = session.obstacles().get(route.id());
        if (inRedis != null) {
            return inRedis;
        }
        RoutePart routePart = route.routePart();
        OngoingProblem refusal = routePart.needsLog()
                ? routePart.tables().stream()
                        .map(context.coverage()::refusal)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null)
                : null;
        return refusal == null ? route.tableProblem() : refusal.problem();
    }

    private @Nullable Problem owedSweep(@Nullable CopyRecord record) {
        if (record == null || !record.sweepOwed()) {
            return null;
        }
        return new Problem(
                Problem.Code.PERMISSION,
                "Keys of rows that are gone may be left in Redis, because the account may not look for them. Changes"
                        + " keep flowing, and the sweep is made up for once it may.",
                session.account().fix());
    }
}
