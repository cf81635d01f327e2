package io.millrace.engine.delivery;

import io.millrace.engine.copy.Feed;
import io.millrace.engine.coverage.Coverage;
import io.millrace.engine.route.Assignment;
import io.millrace.engine.route.CopyReason;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.NextStep;
import io.millrace.engine.route.RouteStatus.State;
import io.millrace.engine.worker.PipelineParts;
import io.millrace.model.change.Position;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Trouble;
import io.millrace.redis.Progress;
import io.millrace.redis.Session;
import io.millrace.store.Notifier;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes a route do its {@link NextStep}, when its failures allow. It runs while no batch is in flight. */
final class Planner {
    /** After this long without a loss, the next one is mended at once again. */
    private static final Duration CALM = Duration.ofMinutes(15);

    private final PipelineParts parts;
    private final Session session;
    private final Lanes lanes;
    private final Jobs jobs;
    private final Runnable saveCheckpoint;

    Planner(PipelineParts parts, Session session, Lanes lanes, Jobs jobs, Runnable saveCheckpoint) {
        this.parts = parts;
        this.session = session;
        this.lanes = lanes;
        this.jobs = jobs;
        this.saveCheckpoint = saveCheckpoint;
    }

    void plan(RouteRun route) {
        RouteRun.Job job = route.job();
        Position at = lanes.positionOf(route);
        Coverage.Level level = parts.coverage().level();
        route.forgetEarlierMapping(at, level);
        if (job != null && route.assignment().continues(job.assignment())) {
            catchUpToCut(route, job.feed(), at, level);
            route.show(job.copies() ? State.SNAPSHOT : State.ACTIVE, obstacle(route));
            return;
        }
        route.endJob();
        CopyRecord record = settledRecord(route);
        if (record != null && record.isFinished() && record.recipe().snapshotOnly()) {
            compareFunctions(route, record);
        } else if (record != null
                && route.progress() instanceof Progress.Following
                // It is the copy's sweep that removes the note of a clash.
                && session.account().maySweep()
                && route.clashReview().beginIfDue()) {
            route.outdate(record.copyId(), ClashReview.REASON);
        }
        RouteRun.Truncate truncate = route.takeTruncate();
        NextStep step = NextStep.of(
                route.assignment(),
                record,
                route.progress(),
                route.findingAgainst(record, at, level),
                session.account().maySweep());
        if (step instanceof NextStep.Deliver && record != null) {
            deliver(route, record, truncate);
            return;
        }
        lanes.leave(route);
        if (step instanceof NextStep.Copy copy) {
            copy(route, copy.reason());
        } else if (step instanceof NextStep.Stop stop) {
            route.show(State.ERROR, stop.problem());
        } else {
            route.succeeded();
            boolean justCopied = route.assignment().intent().isActive();
            route.show(State.HOLD, justCopied ? owedSweep(record) : null);
        }
    }

    /** A copy skips no change that can be had: a stream gets those before the cut first, and only then the marker. */
    private void catchUpToCut(RouteRun route, Feed feed, Position at, Coverage.Level level) {
        Position cut = route.limit();
        if (cut == null) {
            return;
        }
        boolean ended = route.endCatchUp(cut, at, level);
        feed.catchingUpAt(ended ? null : at);
        if (ended) {
            lanes.leave(route);
            jobs.proceed(route);
        } else {
            lanes.enter(route);
        }
    }

    /** {@link TableVerdict} notices another hashing key or plug-in, but sees only the routes that follow a log. */
    private void compareFunctions(RouteRun route, CopyRecord record) {
        Map<String, Integer> ids = parts.transforms()
                .withFunctionIds(record.recipe().mapping(), Objects.requireNonNullElse(record.columnIds(), Map.of()));
        if (!record.hasColumnsOf(ids)) {
            if (!route.assignment().appends()) {
                route.outdate(record.copyId(), new CopyReason(CopyReason.Kind.OUTDATED, CopyReason.FUNCTIONS_CHANGED));
                return;
            }
            route.alarm()
                    .tell(
                            Notifier.Level.WARNING,
                            CopyReason.FUNCTIONS_CHANGED
                                    + " Redis has the old values; sync/redo sends the table again.");
        }
        // A record from an earlier release gets its ids here, so that the next change shows.
        if (!ids.isEmpty() && !ids.equals(record.columnIds())) {
            parts.ledger()
                    .amend(
                            route.assignment().key(),
                            record.copyId(),
                            known -> known.adapted(
                                    known.recipe(), known.footprint(), known.baseline(), known.nesting(), ids));
        }
    }

    /** A copy is done only when Redis says so. */
    private @Nullable CopyRecord settledRecord(RouteRun route) {
        Assignment.Key key = route.assignment().key();
        CopyRecord record = parts.ledger().record(key);
        if (record != null && !record.isFinished() && NextStep.isComplete(record, route.progress())) {
            // Where the store has the only checkpoint, a finished copy that it lacks would look like lost data.
            if (!session.account().exactlyOnce()) {
                saveCheckpoint.run();
            }
            parts.ledger().amend(key, record.copyId(), CopyRecord::finished);
        }
        CopyRecord settled = parts.ledger().record(key);
        Long copiedAsOf = settled == null ? null : settled.copiedAsOf();
        if (copiedAsOf != null) {
            // The next copy replaces the record, and until it ends the lag counts from this one.
            route.tally().levelAt(copiedAsOf);
        }
        return settled;
    }

    private void deliver(RouteRun route, CopyRecord record, RouteRun.@Nullable Truncate truncate) {
        if (!mayWrite(route)) {
            lanes.leave(route);
        } else if (truncate != null) {
            jobs.sweep(route, truncate, record, session);
        } else {
            lanes.enter(route);
        }
        Problem obstacle = obstacle(route);
        route.show(State.ACTIVE, obstacle == null ? owedSweep(record) : obstacle);
    }

    private void copy(RouteRun route, CopyReason reason) {
        Problem reluctance = reluctance(route, reason);
        if (reluctance == null && mayWrite(route) && route.failedCopies().isDue()) {
            if (reason.kind() == CopyReason.Kind.TARGET_LOST) {
                route.rebuilds().failed();
            }
            route.setTableProblem(null);
            jobs.copy(route, reason, session);
        }
        route.show(State.SNAPSHOT, reluctance == null ? obstacle(route) : reluctance);
    }

    /** Why copying again would only lead to the same end. */
    private static @Nullable Problem reluctance(RouteRun route, CopyReason reason) {
        route.rebuilds().forgetAfter(CALM);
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
                    "Raise MILLRACE_JOURNAL_MAX_SIZE or sourceChangeRetention, then send sync/redo.");
        }
        return reason.isAutomatic() ? route.tableProblem() : null;
    }

    private boolean mayWrite(RouteRun route) {
        return route.retries().isDue() && !session.obstacles().containsKey(route.id());
    }

    private @Nullable Problem obstacle(RouteRun route) {
        Problem inRedis = session.obstacles().get(route.id());
        if (inRedis != null) {
            return inRedis;
        }
        Assignment assignment = route.assignment();
        Trouble refusal = assignment.needsLog()
                ? assignment.tables().stream()
                        .map(parts.coverage()::refusal)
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
                session.account().advice());
    }
}
