package io.millrace.engine.delivery;

import io.millrace.engine.copy.BatchSink;
import io.millrace.engine.copy.CopyBatchQueue;
import io.millrace.engine.copy.CopyRequest;
import io.millrace.engine.copy.SnapshotWorker;
import io.millrace.engine.copy.SweepJob;
import io.millrace.engine.route.CopyPlan;
import io.millrace.engine.route.CopyReason;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.Notifier;
import io.millrace.redis.Footprint;
import io.millrace.redis.Progress;
import io.millrace.redis.SparedKeys;
import io.millrace.redis.Target;
import io.millrace.redis.TargetSession;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/** Starts one target's copies and sweeps, and sends what they feed. They outlive a session. */
final class CopyJobs {
    private final PipelineContext parts;
    private final Agent agent;
    private final Target target;
    private final SnapshotWorker snapshots;
    private final Runnable wake;
    /** Thousands of jobs may wait for their turn; only those with news are looked at. */
    private final Set<RunningRoute> withNews = ConcurrentHashMap.newKeySet();

    private final Set<RunningRoute> catchingUp = new HashSet<>();
    private final Map<String, SparedKeys> lastSpared = new ConcurrentHashMap<>();

    CopyJobs(PipelineContext parts, Agent agent, Target target, SnapshotWorker snapshots, Runnable wake) {
        this.parts = parts;
        this.agent = agent;
        this.target = target;
        this.snapshots = snapshots;
        this.wake = wake;
    }

    void copy(RunningRoute route, CopyReason reason, TargetSession session) {
        RoutePart routePart = route.routePart();
        CopyRecord previous = parts.syncState().record(routePart.key());
        TargetSession.Account account = session.account();
        // Without a checkpoint in Redis, a batch may have run that nobody knows of.
        boolean mayHaveWritten =
                previous != null && (previous.phase() != CopyRecord.Phase.UNTOUCHED || !account.exactlyOnce());
        List<Footprint> inherited = previous == null ? parts.retiredKeys().leftBy(routePart, agent) : List.of();
        // A store that was rebuilt from files has no record of what Redis's checkpoint shows.
        boolean touched = mayHaveWritten
                || hasWritten(route)
                || !inherited.isEmpty()
                || parts.retiredKeys().includeKeysOf(routePart, agent);
        long copyId = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
        CopyBatchQueue batchQueue = begin(route, new Progress.Copying(copyId, 0), true);
        if (reason.isAutomatic()
                && routePart.appends()
                && route.hasPosition()
                && previous != null
                && routePart.routeDefinition().followsSameLog(previous.routeDefinition())) {
            route.catchUpBeforeCopy();
            catchingUp.add(route);
        }
        boolean isNews = reason.isAutomatic() && route.retries().failures() == 0;
        route.tally().copyBegins(isNews);
        if (isNews) {
            route.alarm().tell(Notifier.Level.WARNING, reason.explanation() + " The table is copied again.");
        }
        if (reason.kind() == CopyReason.Kind.FROM_NOW && touched && previous != null && !previous.isFinished()) {
            route.alarm()
                    .tell(
                            Notifier.Level.WARNING,
                            "It follows from now as asked, although its copy did not finish; a redo copies the table.");
        }
        CopyPlan order = new CopyPlan(
                copyId,
                routePart,
                reason,
                previous,
                inherited,
                touched,
                account.maySweep(),
                System.currentTimeMillis());
        snapshots.submit(new CopyRequest(order, outlet(route, session, batchQueue)));
    }

    /** The routes whose copies wait until they have the changes before the cut. */
    Set<RunningRoute> catchingUp() {
        catchingUp.removeIf(route -> !route.catchesUpBeforeCopy());
        return catchingUp;
    }

    /** Sends the batches that were held back while the route caught up. */
    void proceed(RunningRoute route) {
        withNews.add(route);
    }

    void sweep(RunningRoute route, RunningRoute.Truncate truncate, CopyRecord record, TargetSession session) {
        CopyBatchQueue batchQueue = begin(
                route, new Progress.Parked(record.copyId(), truncate.position().justBefore()), false);
        snapshots.submit(new SweepJob(
                record.copyId(),
                truncate.position(),
                record.footprint(),
                truncate.binding().encoder(),
                outlet(route, session, batchQueue)));
    }

    private BatchSink outlet(RunningRoute route, TargetSession session, CopyBatchQueue batchQueue) {
        return new BatchSink(target, session, batchQueue, spared -> {
            // A table that is truncated every minute spares the same keys each time.
            if (!spared.equals(lastSpared.put(route.id(), spared))) {
                route.alarm().tell(Notifier.Level.WARNING, spared.explanation());
            }
        });
    }

    private CopyBatchQueue begin(RunningRoute route, Progress start, boolean copies) {
        boolean rehearsal =
                copies && route.routePart().appends() && route.failedCopies().callForRehearsal();
        CopyBatchQueue batchQueue = new CopyBatchQueue(start, rehearsal, parts.memory(), () -> {
            withNews.add(route);
            wake.run();
        });
        route.begin(new RunningRoute.Job(route.routePart(), batchQueue, copies));
        return batchQueue;
    }

    private static boolean hasWritten(RunningRoute route) {
        Progress progress = route.progress();
        return progress != null && !(progress instanceof Progress.Copying copying && copying.batches() == 0);
    }

    /**
     * Sends one batch of each job that has one. Returns false if there is nothing to do.
     *
     * @param onEnd told of each route whose job has ended
     */
    boolean advance(BatchSender sender, Consumer<RunningRoute> onEnd) {
        if (withNews.isEmpty()) {
            return false;
        }
        for (RunningRoute route : List.copyOf(withNews)) {
            withNews.remove(route);
            RunningRoute.Job job = route.job();
            Problem failure = job == null ? null : job.batchQueue().failure();
            CopyBatchQueue.Part part = job == null || failure != null || route.catchesUpBeforeCopy()
                    ? null
                    : job.batchQueue().next();
            if (failure != null) {
                sender.await();
                route.fail(failure);
                onEnd.accept(route);
            } else if (job != null && job.batchQueue().isRehearsed()) {
                route.endJob();
                route.failedCopies().rehearsed();
                onEnd.accept(route);
            } else if (job != null && part != null) {
                withNews.add(route);
                sender.move(route, part.after());
                Runnable onSuccess = () -> acknowledge(route, job, sender.session(), onEnd);
                sender.send(
                        part.commands(), Map.of(route.id(), part.before()), new BatchSender.Receipt(null, onSuccess));
            }
        }
        return true;
    }

    /** Lets a job go on from what a new session found in Redis. A sweep is begun again if Redis lost anything. */
    void resume(RunningRoute route, TargetSession session, Consumer<RunningRoute> onEnd) {
        RunningRoute.Job job = route.job();
        if (job == null) {
            return;
        }
        int arrived = job.copies()
                ? job.batchQueue().rewind(route.progress())
                : session.found() == TargetSession.Found.INTACT
                                && job.batchQueue().repeatFrom(route.progress())
                        ? 0
                        : -1;
        for (int i = 0; i < arrived; i++) {
            acknowledge(route, job, session, onEnd);
        }
        if (arrived >= 0) {
            withNews.add(route);
            return;
        }
        if (job.copies()) {
            route.rebuilds().failed();
            route.fail(new Problem(
                    Problem.Code.TARGET_LOST_DATA,
                    "Redis lost part of a copy that was under way.",
                    "Millrace copies again. If this repeats, check Redis's memory limit and why it restarts."));
        } else {
            route.endJob();
        }
    }

    private void acknowledge(
            RunningRoute route, RunningRoute.Job job, TargetSession session, Consumer<RunningRoute> onEnd) {
        CopyBatchQueue.Part part = job.batchQueue().acknowledge();
        route.tally()
                .copied(
                        part.rows(),
                        part.commands().byteSize(),
                        job.batchQueue().estimatedRows());
        if (job.copies()) {
            // Left to the planner, finishing would cost a small table another wait for the store's disk.
            boolean finished = part.last() && session.account().exactlyOnce();
            parts.syncState()
                    .amend(
                            job.routePart().key(),
                            part.after().copyId(),
                            finished ? CopyRecord::finished : CopyRecord::writing);
        }
        if (route.failedCopies().areOutrunBy(route.tally().copyProgress().rowsCopied())) {
            route.alarm().clear();
        }
        if (part.last()) {
            route.endJob();
            if (job.copies()) {
                route.copied();
            }
            onEnd.accept(route);
        }
    }
}
