package io.millrace.engine.delivery;

import io.millrace.engine.copy.BatchSink;
import io.millrace.engine.copy.CopyBatchQueue;
import io.millrace.engine.copy.CopyRequest;
import io.millrace.engine.copy.SnapshotWorker;
import io.millrace.engine.copy.SweepJob;
import io.millrace.engine.copy.SweepQueue;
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
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Starts the copies and sweeps of one target, and sends the batches that they queue. The jobs outlive a Redis session,
 * so a lost connection does not restart a copy.
 */
final class CopyJobs {
    private final PipelineContext context;
    private final Agent agent;
    private final Target target;
    private final SnapshotWorker snapshots;
    private final SweepQueue sweeps;
    private final Runnable wake;
    /**
     * The routes whose jobs have a batch, a failure or a cut to report. Thousands of jobs may be waiting to start, so
     * only these are polled.
     */
    private final Set<RunningRoute> ready = ConcurrentHashMap.newKeySet();

    private final List<SweepJob> plannedSweeps = new ArrayList<>();
    private final Set<RunningRoute> catchingUp = new HashSet<>();
    /** Each route's latest copy. The store forgets a deleted route's record while that copy may still be writing. */
    private final Map<String, CopyRecord> latestCopies = new ConcurrentHashMap<>();

    private final Queue<RunningRoute> deleted = new ConcurrentLinkedQueue<>();
    private final Map<String, SparedKeys> lastSpared = new ConcurrentHashMap<>();

    CopyJobs(PipelineContext context, Agent agent, Target target, SnapshotWorker snapshots, Runnable wake) {
        this.context = context;
        this.agent = agent;
        this.target = target;
        this.snapshots = snapshots;
        sweeps = snapshots.newSweepQueue(target);
        this.wake = wake;
    }

    void copy(RunningRoute route, CopyReason reason, TargetSession session) {
        RoutePart routePart = route.routePart();
        CopyRecord previous = context.syncState().record(routePart.key());
        if (previous == null) {
            retireDeleted();
            // An entity from a file keeps its id, so it can be deleted and added again without leaving this worker.
            retireKeys(route);
        }
        TargetSession.Account account = session.account();
        // If the account cannot keep a checkpoint in Redis, a batch may have run without being recorded.
        boolean mayHaveWritten =
                previous != null && (previous.phase() != CopyRecord.Phase.UNTOUCHED || !account.exactlyOnce());
        List<Footprint> inherited = previous == null ? context.retiredKeys().leftBy(routePart, agent) : List.of();
        // After the store was rebuilt from files, only the checkpoint in Redis shows that the route has written.
        boolean touched = mayHaveWritten
                || hasWritten(route)
                || !inherited.isEmpty()
                || context.retiredKeys().includeKeysOf(routePart, agent);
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
        boolean announces = reason.isAutomatic() && route.retries().failures() == 0;
        route.counters().copyBegins(announces);
        if (announces) {
            route.errorState()
                    .sendNotification(Notifier.Level.WARNING, reason.explanation() + " The table is copied again.");
        }
        if (reason.kind() == CopyReason.Kind.FROM_NOW && touched && previous != null && !previous.isFinished()) {
            route.errorState()
                    .sendNotification(
                            Notifier.Level.WARNING,
                            "It follows from now as asked, although its copy did not finish; a redo copies the table.");
        }
        CopyPlan plan = new CopyPlan(
                copyId,
                routePart,
                reason,
                previous,
                route.progress(),
                inherited,
                touched,
                account.maySweep(),
                System.currentTimeMillis());
        snapshots.submit(new CopyRequest(plan, sinkFor(route, session, batchQueue), record -> {
            context.syncState().save(routePart.key(), record);
            latestCopies.put(routePart.id(), record);
        }));
    }

    /** Ends the jobs of deleted routes, whose keys then wait for {@link #retireDeleted}. */
    void delete(Collection<RunningRoute> routes) {
        routes.forEach(RunningRoute::endJob);
        deleted.addAll(routes);
    }

    /** Stores which keys the deleted routes have left in Redis. If the store fails, the next call does the rest. */
    void retireDeleted() {
        for (RunningRoute route = deleted.peek(); route != null; route = deleted.peek()) {
            retireKeys(route);
            deleted.remove(route);
        }
    }

    private void retireKeys(RunningRoute route) {
        CopyRecord record = latestCopies.get(route.id());
        // The progress moves when a batch is sent, so a batch whose reply was lost counts as written.
        if (record != null && (record.phase() != CopyRecord.Phase.UNTOUCHED || hasWritten(route))) {
            context.retiredKeys().recordLastCopy(context.pipelineId(), route.routePart(), record, agent);
        }
        latestCopies.remove(route.id());
    }

    /** Returns the routes whose copies are held back until the changes before the cut have been delivered. */
    Set<RunningRoute> catchingUp() {
        catchingUp.removeIf(route -> !route.catchesUpBeforeCopy());
        return catchingUp;
    }

    /** Releases the copy batches that were held back while the route caught up to the cut. */
    void releaseBatches(RunningRoute route) {
        ready.add(route);
    }

    /** Plans the sweep that carries out a truncate. All that are planned start together, at the next {@link #advance}. */
    void sweep(RunningRoute route, RunningRoute.Truncate truncate, CopyRecord record, TargetSession session) {
        CopyBatchQueue batchQueue = begin(
                route, new Progress.Parked(record.copyId(), truncate.position().justBefore()), false);
        plannedSweeps.add(new SweepJob(
                record.copyId(),
                truncate.position(),
                record.footprint(),
                truncate.writer().encoder(),
                sinkFor(route, session, batchQueue)));
    }

    private BatchSink sinkFor(RunningRoute route, TargetSession session, CopyBatchQueue batchQueue) {
        return new BatchSink(target, session, batchQueue, spared -> {
            // A table that is truncated every minute spares the same keys each time, and the user is warned once.
            if (!spared.equals(lastSpared.put(route.id(), spared))) {
                route.errorState().sendNotification(Notifier.Level.WARNING, spared.explanation());
            }
        });
    }

    private CopyBatchQueue begin(RunningRoute route, Progress start, boolean copies) {
        boolean dryRun =
                copies && route.routePart().appends() && route.failedCopies().needsDryRun();
        CopyBatchQueue batchQueue = new CopyBatchQueue(start, dryRun, context.memory(), () -> {
            ready.add(route);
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
     * Sends one batch for each job that has one ready. Returns false if there is nothing to do.
     *
     * @param onEnd called for each route whose job has ended
     */
    boolean advance(BatchSender sender, Consumer<RunningRoute> onEnd) {
        if (!plannedSweeps.isEmpty()) {
            sweeps.submit(plannedSweeps);
            plannedSweeps.clear();
        }
        if (ready.isEmpty()) {
            return false;
        }
        for (RunningRoute route : List.copyOf(ready)) {
            ready.remove(route);
            RunningRoute.Job job = route.job();
            Problem failure = job == null ? null : job.batchQueue().failure();
            CopyBatchQueue.QueuedBatch batch = job == null || failure != null || route.catchesUpBeforeCopy()
                    ? null
                    : job.batchQueue().next();
            if (failure != null) {
                sender.await();
                route.fail(failure);
                onEnd.accept(route);
            } else if (job != null && job.batchQueue().hasPassedDryRun()) {
                route.endJob();
                route.failedCopies().dryRunPassed();
                onEnd.accept(route);
            } else if (job != null && batch != null) {
                ready.add(route);
                sender.move(route, batch.after());
                Runnable onSuccess = () -> acknowledge(route, job, sender.session(), onEnd);
                sender.send(
                        batch.commands(), Map.of(route.id(), batch.before()), new BatchSender.Receipt(null, onSuccess));
            }
        }
        return true;
    }

    /** Resumes the route's job from the progress that a new session found in Redis. */
    void resume(RunningRoute route, TargetSession session, Consumer<RunningRoute> onEnd) {
        RunningRoute.Job job = route.job();
        if (job == null) {
            return;
        }
        if (session.found() != TargetSession.Found.INTACT && restsOnLostState(job)) {
            route.endJob();
            return;
        }
        int arrived = job.copies()
                ? job.batchQueue().rewind(route.progress())
                : job.batchQueue().repeatFrom(route.progress()) ? 0 : -1;
        for (int i = 0; i < arrived; i++) {
            acknowledge(route, job, session, onEnd);
        }
        if (arrived >= 0) {
            ready.add(route);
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

    /**
     * Returns whether the job may have looked for orphans in a state that Redis has lost. Once a copy has a batch in
     * Redis, its progress there shows whether that state survived.
     */
    private static boolean restsOnLostState(RunningRoute.Job job) {
        return !job.copies() || (!job.routePart().appends() && !job.batchQueue().hasAcknowledged());
    }

    private void acknowledge(
            RunningRoute route, RunningRoute.Job job, TargetSession session, Consumer<RunningRoute> onEnd) {
        CopyBatchQueue.QueuedBatch batch = job.batchQueue().acknowledge();
        route.counters()
                .copied(
                        batch.rows(),
                        batch.commands().byteSize(),
                        job.batchQueue().estimatedRows());
        if (job.copies()) {
            // The copy is marked as finished here. If the planner did it, a small table would wait for a second write
            // to the store.
            boolean finished = batch.last() && session.account().exactlyOnce();
            UnaryOperator<CopyRecord> step = finished ? CopyRecord::finished : CopyRecord::writing;
            latestCopies.computeIfPresent(route.id(), (id, record) -> step.apply(record));
            context.syncState().amend(job.routePart().key(), batch.after().copyId(), step);
        }
        if (route.failedCopies().arePassedBy(route.counters().copyProgress().rowsCopied())) {
            route.errorState().clear();
        }
        if (batch.last()) {
            route.endJob();
            if (job.copies()) {
                route.copied();
            }
            onEnd.accept(route);
        }
    }
}
