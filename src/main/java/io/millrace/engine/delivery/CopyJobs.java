package io.millrace.engine.delivery;

import io.millrace.engine.copy.CopyBatchQueue;
import io.millrace.engine.copy.CopyRequest;
import io.millrace.engine.copy.SnapshotWorker;
import io.millrace.engine.route.CopyPlan;
import io.millrace.engine.route.CopyReason;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.problem.Problem;
import io.millrace.redis.Progress;
import io.millrace.redis.TargetSession;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Starts one target's copies at a cut, and sends the batches that they queue. Streams and lists are copied in this way,
 * and any route that follows from now. The jobs outlive a Redis session, so a lost connection does not restart a copy.
 */
final class CopyJobs {
    private final PipelineContext context;
    private final CopyRecords records;
    private final SnapshotWorker snapshots;
    private final Runnable wake;

    /**
     * The routes whose jobs have a batch, a failure or a cut to report. Thousands of jobs may be waiting to start, so
     * only these are polled.
     */
    private final Set<RunningRoute> ready = ConcurrentHashMap.newKeySet();

    private final Set<RunningRoute> catchingUp = new HashSet<>();

    CopyJobs(PipelineContext context, CopyRecords records, SnapshotWorker snapshots, Runnable wake) {
        this.context = context;
        this.records = records;
        this.snapshots = snapshots;
        this.wake = wake;
    }

    void copy(RunningRoute route, CopyPlan plan, TargetSession session) {
        RoutePart routePart = plan.routePart();
        boolean dryRun = routePart.appends() && route.failedCopies().needsDryRun();
        RunningJob job = begin(route, plan, dryRun);
        if (plan.reason().isAutomatic() && route.hasPosition() && plan.followsSameLog()) {
            job.awaitCatchUp();
            catchingUp.add(route);
        }
        snapshots.submit(new CopyRequest(plan, session, job.batchQueue(), record -> records.save(routePart, record)));
    }

    /**
     * Starts the job that sends the rest of an interrupted copy. It needs no dry run, since it repeats no row if it
     * fails. Its batches wait for {@link ResumedCopies}.
     */
    CopyBatchQueue proceed(RunningRoute route, CopyRecord record, TargetSession session) {
        CopyReason reason = record.automatic() ? CopyReason.UNFINISHED : CopyReason.REQUESTED;
        CopyPlan plan = new CopyPlan(
                record.copyId(),
                route.routePart(),
                reason,
                record,
                route.progress(),
                List.of(),
                true,
                System.currentTimeMillis());
        CopyBatchQueue batchQueue = begin(route, plan, false).batchQueue();
        batchQueue.awaitSentRange();
        snapshots.submit(new CopyRequest(plan, session, batchQueue, unchanged -> {}));
        return batchQueue;
    }

    private RunningJob begin(RunningRoute route, CopyPlan plan, boolean dryRun) {
        CopyBatchQueue batchQueue =
                new CopyBatchQueue(new Progress.Copying(plan.copyId(), 0), dryRun, context.memory(), () -> {
                    ready.add(route);
                    wake.run();
                });
        RunningJob job = new RunningJob(plan.routePart(), batchQueue);
        route.begin(job);
        return job;
    }

    /** Returns the routes whose copies are held back until the changes before the cut have been delivered. */
    Set<RunningRoute> catchingUp() {
        catchingUp.removeIf(route -> {
            RunningJob job = route.job();
            return job == null || !job.awaitsCatchUp();
        });
        return catchingUp;
    }

    /** Releases the copy batches that were held back while the route caught up to the cut. */
    void releaseBatches(RunningRoute route) {
        ready.add(route);
    }

    /**
     * Sends one batch for each job that has one ready. Returns false if there is nothing to do.
     *
     * @param onEnd called for each route whose job has ended
     */
    boolean advance(BatchSender sender, Consumer<RunningRoute> onEnd) {
        if (ready.isEmpty()) {
            return false;
        }
        for (RunningRoute route : List.copyOf(ready)) {
            ready.remove(route);
            RunningJob job = route.job();
            Problem failure = job == null ? null : job.batchQueue().failure();
            CopyBatchQueue.QueuedBatch batch = job == null || failure != null || job.awaitsCatchUp()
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
        RunningJob job = route.job();
        if (job == null) {
            return;
        }
        int arrived = job.batchQueue().rewind(route.progress());
        for (int i = 0; i < arrived; i++) {
            acknowledge(route, job, session, onEnd);
        }
        if (arrived >= 0) {
            ready.add(route);
        } else {
            route.loseCopy();
        }
    }

    private void acknowledge(RunningRoute route, RunningJob job, TargetSession session, Consumer<RunningRoute> onEnd) {
        CopyBatchQueue.QueuedBatch batch = job.batchQueue().acknowledge();
        route.counters().expect(job.batchQueue().estimatedRows());
        route.counters().copied(batch.rows(), batch.commands().byteSize());
        if (route.failedCopies().arePassedBy(route.counters().copyProgress().rowsCopied())) {
            route.errorState().clear();
        }
        if (batch.last()) {
            records.markFinished(route, batch.after().copyId(), session.account());
            route.endJob();
            route.copied();
            onEnd.accept(route);
        } else {
            records.markWriting(route, batch.after().copyId());
        }
    }
}
