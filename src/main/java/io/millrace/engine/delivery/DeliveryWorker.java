package io.millrace.engine.delivery;

import io.millrace.engine.capture.TableWatch;
import io.millrace.engine.copy.MirrorPass;
import io.millrace.engine.copy.PassStarter;
import io.millrace.engine.copy.SnapshotWorker;
import io.millrace.engine.coverage.Coverage;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.Backoff;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.engine.worker.ProblemState;
import io.millrace.engine.worker.WorkerErrors;
import io.millrace.engine.worker.WorkerThread;
import io.millrace.model.change.Position;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.Notifier;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.Destination;
import io.millrace.redis.RefusedException;
import io.millrace.redis.Target;
import io.millrace.redis.TargetSession;
import io.millrace.util.PollSchedule;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The thread that delivers one pipeline's changes and copies to one target. It recovers from every failure, and from a
 * restart, in the same way: it opens a new session, and resumes from the checkpoint that Redis has.
 */
public final class DeliveryWorker {
    private static final long TICK_MILLIS = 1000;
    /**
     * A copy survives this many failures to reach Redis, about three seconds, before it is cancelled and releases its
     * table.
     */
    private static final int FAILURES_THAT_JOBS_OUTLIVE = 6;

    private final PipelineContext context;
    private final String targetId;
    private final Target target;
    private final Duration takeoverTime;
    private final WorkerThread thread;
    private final RunningRoutes routes;
    private final Copies copies;
    private final DeliveryTasks tasks;
    private final ProblemState errorState;
    private final ProblemState warningState;
    private final Backoff backoff = Backoff.forConnection();
    private final AtomicReference<RunningRoutes.@Nullable Assignment> newRouteParts = new AtomicReference<>();
    private final AtomicReference<@Nullable List<TableWatch.Result>> newChecks = new AtomicReference<>();
    private volatile @Nullable Checkpoint verified;
    private volatile TargetSession.@Nullable Account account;
    private final AtomicLong losses = new AtomicLong();
    private volatile List<TableWatch.Result> lastChecks = List.of();
    private Set<String> refused = Set.of();
    private boolean started;
    private Position replayEnd = Position.START;

    public DeliveryWorker(
            PipelineContext context,
            Agent agent,
            Target target,
            SnapshotWorker snapshots,
            PassStarter starter,
            Duration takeoverTime) {
        this.takeoverTime = takeoverTime;
        this.context = context;
        this.target = target;
        targetId = agent.id();
        thread = new WorkerThread("deliver-" + context.pipelineId() + "-" + targetId);
        routes = new RunningRoutes(context);
        CopyRecords records = new CopyRecords(context, agent);
        copies = new Copies(
                records,
                new CopyJobs(context, records, snapshots, thread::wake),
                new MirrorPasses(records, starter, target, thread::wake));
        tasks = new DeliveryTasks(thread::wake);
        String label = "Target " + agent.kind().tag();
        errorState = context.problemState(Notifier.Level.ERROR, targetId, "", label);
        warningState = context.problemState(Notifier.Level.WARNING, targetId, "", label);
        // The next successful tick clears this warning.
        target.warnOfSilence(warningState::raise);
        verified = context.syncState().checkpoint(targetId);
    }

    /**
     * Sets the route parts to deliver, whose capture plan must already be wanted. The first call starts the thread,
     * because without any parts every entity in the checkpoint would look deleted.
     */
    public void assign(List<RoutePart> routeParts) {
        newRouteParts.set(
                new RunningRoutes.Assignment(routeParts, context.coverage().wanted()));
        if (!started) {
            started = true;
            thread.start(this::run);
        }
        thread.wake();
    }

    /**
     * Hands over the latest table checks. Results that have not changed do not wake the thread, and wait for its next
     * tick.
     */
    public void review(List<TableWatch.Result> results) {
        newChecks.set(results);
        if (!results.equals(lastChecks)) {
            lastChecks = results;
            thread.wake();
        }
    }

    public void wake() {
        thread.wake();
    }

    public RouteView view(RoutePart routePart) {
        return RouteView.of(
                routes.find(routePart.id()), routePart, context.syncState(), account, errorState, warningState);
    }

    public RouteHandle handle(RoutePart routePart) {
        return new RouteHandle(this, routePart, context.syncState().record(routePart.key()));
    }

    Target target() {
        return target;
    }

    boolean isHealthy() {
        return errorState.current() == null;
    }

    DeliveryTasks tasks() {
        return tasks;
    }

    @Nullable
    Checkpoint verified() {
        return verified;
    }

    /** Returns how often a new session found that Redis had lost data. */
    long losses() {
        return losses.get();
    }

    /**
     * Saves the last verified checkpoint in the store. Any thread may call this, so that delivery need not wait for the
     * disk.
     */
    public synchronized void saveCheckpoint() {
        Checkpoint checkpoint = verified;
        if (checkpoint != null) {
            context.syncState().save(targetId, checkpoint);
        }
    }

    public void askToStop() {
        thread.askToStop();
    }

    /**
     * Stops the worker. The batch in flight gets a moment to finish, so that a target without a checkpoint in Redis
     * repeats nothing after the restart.
     */
    public void stop() {
        thread.askToStop();
        thread.awaitEnd(Duration.ofSeconds(2));
        target.close();
        thread.awaitEnd(Duration.ofSeconds(10));
        saveCheckpoint();
        if (context.syncState().lease().isHeld()) {
            copies.records().delete(routes.deleted());
            copies.records().retireDeleted();
        }
    }

    private void run() {
        while (thread.shouldRun()) {
            try {
                takeRouteParts();
                if (backoff.isDue() && mayClaimCheckpoint() && (!routes.all().isEmpty() || checkpointHasParts())) {
                    runSession();
                } else {
                    thread.sleep(backoff.isDue() ? TICK_MILLIS : backoff.millisLeft());
                }
            } catch (RefusedException refusal) {
                refuse(refusal);
            } catch (RuntimeException | OutOfMemoryError failure) {
                fail(failure);
            }
        }
        routes.all().forEach(RunningRoute::endWork);
    }

    /**
     * A second service with the same pipeline uses the same checkpoint key, and its session would fence the first
     * service's. So the first session opens only once the source has confirmed that this service owns the log.
     */
    private boolean mayClaimCheckpoint() {
        Coverage coverage = context.coverage();
        return coverage.wanted().tables().isEmpty()
                || (!coverage.anotherServiceReads() && (verified != null || coverage.published() != null));
    }

    private boolean checkpointHasParts() {
        Checkpoint checkpoint = verified;
        return checkpoint != null && !checkpoint.parts().isEmpty();
    }

    private void runSession() {
        Checkpoint remembered = verified;
        if (remembered == null && target.wasCheckpointUsedWithin(takeoverTime)) {
            throw new Problem(
                            Problem.Code.CONFLICT,
                            "Another Millrace service keeps this pipeline's checkpoint in this Redis, or this one did before"
                                    + " it lost its store.",
                            "Stop the other service. This one writes nothing until the checkpoint has been unused for "
                                    + takeoverTime.toSeconds() + " seconds, and then takes over.")
                    .exception();
        }
        List<Destination> destinations = routes.destinations();
        TargetSession session = target.open(destinations, remembered, refused);
        try (BatchSender sender = new BatchSender(session, this::succeeded)) {
            adopt(session, remembered);
            try (DeliverySession delivery =
                    new DeliverySession(context, routes, sender, copies, replayEnd, this::saveCheckpoint)) {
                delivery.begin();
                deliver(delivery, session, destinations);
            } finally {
                verified = session.checkpoint();
            }
        }
    }

    private void adopt(TargetSession session, @Nullable Checkpoint remembered) {
        refused = Set.of();
        verified = session.checkpoint();
        account = session.account();
        // This is saved before any batch, because the store must know where the true checkpoint is, and that Redis's
        // loss has been noticed.
        saveCheckpoint();
        if (remembered != null && !remembered.parts().isEmpty() && session.found() != TargetSession.Found.INTACT) {
            losses.incrementAndGet();
            replayEnd = Position.later(replayEnd, remembered.live());
            errorState.sendNotification(
                    Notifier.Level.WARNING,
                    session.found() == TargetSession.Found.BEHIND
                            ? "Redis has gone back in time, as after a failover. What it lost is delivered again."
                            : "Redis has lost its checkpoint, as after a flush, an eviction or a restart.");
        }
    }

    /**
     * Runs the delivery loop. It returns when the worker stops, or when the destinations change and so need a new
     * session.
     */
    private void deliver(DeliverySession delivery, TargetSession session, List<Destination> destinations) {
        long nextTick = System.nanoTime() + TICK_MILLIS * 1_000_000;

        while (thread.shouldRun()) {
            if (newRouteParts.get() != null) {
                delivery.finish();
                takeRouteParts();
                if (!routes.destinations().equals(destinations)) {
                    return;
                }
                delivery.replanAll();
            }
            if (takeChecks() || delivery.serve(tasks)) {
                delivery.replanAll();
            }
            long nanosToTick = nextTick - System.nanoTime();
            if (nanosToTick <= 0) {
                tick(delivery, session);
                nextTick = PollSchedule.millisToNext(TICK_MILLIS) * 1_000_000 + System.nanoTime();
            } else if (!delivery.advance()) {
                thread.sleep(delivery.lacksMemory() ? 2 : nanosToTick / 1_000_000 + 1);
            }
        }
        delivery.finish();
    }

    private void tick(DeliverySession delivery, TargetSession session) {
        delivery.tick();
        succeeded(session.checkpoint());
        account = session.account();
        warningState.set(session.account().warnings().stream().findFirst().orElse(null));
    }

    private void succeeded(Checkpoint checkpoint) {
        verified = checkpoint;
        backoff.succeeded();
        errorState.clear();
    }

    private void takeRouteParts() {
        RunningRoutes.Assignment assignment = newRouteParts.getAndSet(null);
        if (assignment != null) {
            copies.records().delete(routes.assign(assignment));
        }
        if (backoff.isDue()) {
            copies.records().retireDeleted();
        }
    }

    private boolean takeChecks() {
        List<TableWatch.Result> results = newChecks.getAndSet(null);
        if (results == null) {
            return false;
        }
        boolean anyApplied = false;
        for (TableWatch.Result result : results) {
            RunningRoute route = routes.find(result.route().partId());
            if (route != null && result.route().targetId().equals(targetId) && !route.hasApproved(result)) {
                TableVerdict.apply(result, route, context);
                anyApplied = true;
            }
        }
        return anyApplied;
    }

    private void refuse(RefusedException refusal) {
        refused = refusal.byPart().keySet();
        refusal.byPart().forEach((partId, problem) -> {
            RunningRoute route = routes.find(partId);
            MirrorPass pass = route == null ? null : route.pass();
            if (route != null && (pass == null || !pass.queue().refuseRows(problem))) {
                route.fail(problem);
            }
        });
    }

    private void fail(Throwable failure) {
        backoff.failed();
        if (backoff.failures() >= FAILURES_THAT_JOBS_OUTLIVE) {
            routes.all().forEach(RunningRoute::endWork);
        }
        if (thread.shouldRun()) {
            Problem problem = WorkerErrors.describe(failure);
            if (backoff.shouldReport()) {
                errorState.raise(problem);
            }
        }
    }
}
