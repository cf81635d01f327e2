package io.millrace.engine;

import io.millrace.engine.capture.CaptureWorker;
import io.millrace.engine.capture.TableWatch;
import io.millrace.engine.copy.CopySlots;
import io.millrace.engine.copy.PassStarter;
import io.millrace.engine.copy.SnapshotWorker;
import io.millrace.engine.coverage.CapturePlan;
import io.millrace.engine.delivery.DeliveryWorker;
import io.millrace.engine.delivery.RouteHandle;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.verify.Patrol;
import io.millrace.engine.verify.Verification;
import io.millrace.engine.verify.VerifyJob;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.engine.worker.ProblemState;
import io.millrace.engine.worker.WorkerThread;
import io.millrace.model.change.Position;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.OngoingProblem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.status.RouteStatus;
import io.millrace.redis.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;

/**
 * Owns the workers of one pipeline: capture, the table watch, snapshots, the patrol, and one delivery worker for each target. It is
 * replaced when the source's credentials change.
 */
final class PipelineRunner {
    private static final Logger log = LoggerFactory.getLogger(PipelineRunner.class);

    private final PipelineContext context;
    private final Credentials sourceCredentials;
    private final Connectors connectors;
    private final ThreadFactory jobThreads;
    private final Duration takeoverTime;
    private final CaptureWorker capture;
    private final TableWatch watch;
    private final CopySlots slots;
    private final SnapshotWorker snapshots;
    private final PassStarter passes;
    private final Patrol patrol;
    private final AtomicInteger verifications = new AtomicInteger();
    private final Map<String, Running> deliveries = new ConcurrentHashMap<>();
    private final List<WorkerThread> threads = new ArrayList<>();
    private final Position headAtStart;
    private @Nullable Pipeline applied;
    private volatile List<RoutePart> started = List.of();

    PipelineRunner(
            PipelineContext context,
            Credentials sourceCredentials,
            Connectors connectors,
            ThreadFactory jobThreads,
            Duration takeoverTime) {
        this.takeoverTime = takeoverTime;
        this.context = context;
        this.sourceCredentials = sourceCredentials;
        this.connectors = connectors;
        this.jobThreads = jobThreads;
        headAtStart = Objects.requireNonNullElse(context.journal().head(), Position.START);
        slots = new CopySlots(jobThreads);
        snapshots = new SnapshotWorker(context, slots);
        passes = new PassStarter(context, slots);
        patrol = new Patrol(
                context, () -> started, this::handle, () -> verifications.get() > 0 || slots.isBusy(), jobThreads);
        capture = new CaptureWorker(context, this::wakeDeliveries);
        context.coverage().onChange(this::wakeDeliveries);
        watch = new TableWatch(
                context,
                results -> deliveries.values().forEach(each -> each.worker().review(results)));
    }

    boolean reads(Agent source) {
        return source.id().equals(context.sourceId()) && sourceCredentials.equals(source.credentials());
    }

    void apply(Pipeline pipeline, Agent source) {
        if (pipeline.equals(applied)) {
            return;
        }
        context.journal().keepFor(Duration.ofHours(source.settings().get(Setting.SOURCE_CHANGE_RETENTION)));
        slots.limitTo(source.settings().get(Setting.MAX_SNAPSHOT_CONCURRENCY));
        stopDeliveriesNotIn(pipeline);
        started = startedRoutes(pipeline);
        started.forEach(this::cutOffIfNoLongerCaptured);
        // The capture plan is set first, because a delivery worker may ask for a copy at once, and the copy's cut must
        // wait for this plan.
        context.coverage().want(CapturePlan.of(started));
        watch.watch(started);
        for (Agent target : pipeline.targets()) {
            if (target.credentials() != null) {
                deliveries
                        .computeIfAbsent(target.id(), id -> startDelivery(target))
                        .worker()
                        .assign(started.stream()
                                .filter(routePart ->
                                        routePart.route().targetId().equals(target.id()))
                                .toList());
            }
        }
        context.syncState()
                .keepOnly(
                        deliveries.keySet(),
                        started.stream().map(RoutePart::key).collect(Collectors.toSet()));
        if (threads.isEmpty()) {
            threads.addAll(List.of(watch.start(), capture.start(), snapshots.start(), patrol.start()));
        }
        applied = pipeline;
    }

    private static List<RoutePart> startedRoutes(Pipeline pipeline) {
        List<RoutePart> started = new ArrayList<>();
        for (Entity entity : pipeline.entities()) {
            for (Route route :
                    entity.desiredState().mode() == DesiredState.Mode.NEW ? List.<Route>of() : entity.routes()) {
                pipeline.targets().stream()
                        .filter(target -> target.id().equals(route.targetId()))
                        .forEach(target -> started.addAll(RoutePart.partsOf(pipeline, entity, route, target)));
            }
        }
        return started;
    }

    /**
     * Invalidates the route's position if the log will stop carrying its table. This is stored before capture stops: if
     * the user undid the edit later, nothing else would show that changes were missed meanwhile.
     */
    private void cutOffIfNoLongerCaptured(RoutePart routePart) {
        CopyRecord record = context.syncState().record(routePart.key());
        if (record != null && !routePart.routeDefinition().followsSameLog(record.routeDefinition())) {
            context.syncState().amend(routePart.key(), record.copyId(), CopyRecord::cutOff);
        }
    }

    private Running startDelivery(Agent target) {
        Target redis = connectors.target(
                context.pipelineId(), target, context.syncState().lease());
        return new Running(
                target.credentials(),
                redis,
                new DeliveryWorker(context, target, redis, snapshots, passes, takeoverTime));
    }

    private void stopDeliveriesNotIn(Pipeline pipeline) {
        deliveries.forEach((targetId, running) -> {
            if (pipeline.targets().stream()
                    .noneMatch(target -> target.id().equals(targetId)
                            && Objects.equals(target.credentials(), running.credentials()))) {
                running.worker().stop();
                deliveries.remove(targetId);
            }
        });
    }

    private void wakeDeliveries() {
        for (Running running : deliveries.values()) {
            running.worker().wake();
        }
    }

    /** Starts a verification on a thread of its own. Returns false if none of the entities has been started. */
    boolean verify(Set<String> entityIds, Verification verification, Runnable onEnd) {
        List<RouteHandle> routes = handles(entityIds);
        Stream.ofNullable(applied)
                .flatMap(pipeline -> pipeline.entities().stream())
                .filter(entity ->
                        entityIds.contains(entity.id()) && entity.desiredState().mode() == DesiredState.Mode.NEW)
                .forEach(entity ->
                        verification.skipped(entity.name() + " was not compared: it has never been started."));
        if (!routes.isEmpty()) {
            verifications.incrementAndGet();
            jobThreads
                    .newThread(() -> {
                        new VerifyJob(context, verification, routes, jobThreads).run();
                        verifications.decrementAndGet();
                        onEnd.run();
                    })
                    .start();
        }
        return !routes.isEmpty();
    }

    /** Returns whether a mirror of one of the entities has been started, and is not yet copied and swept. */
    boolean owesCopy(Set<String> entityIds) {
        return handles(entityIds).stream().anyMatch(route -> route.routePart().isMirror() && !route.isCopied());
    }

    /** Returns those of the entities that are on hold. Any thread may call this. */
    Set<String> held(Set<String> entityIds) {
        return started.stream()
                .filter(routePart -> routePart.desiredState().mode() == DesiredState.Mode.HOLD)
                .map(routePart -> routePart.entity().id())
                .filter(entityIds::contains)
                .collect(Collectors.toSet());
    }

    private List<RouteHandle> handles(Set<String> entityIds) {
        return started.stream()
                .filter(routePart -> isAmong(entityIds, routePart))
                .flatMap(routePart -> handle(routePart).stream())
                .toList();
    }

    private Optional<RouteHandle> handle(RoutePart routePart) {
        return Optional.ofNullable(deliveries.get(routePart.route().targetId()))
                .map(running -> running.worker().handle(routePart));
    }

    /** Predicts what {@link #verify} will return on the replica that owns the pipeline. */
    static boolean canVerify(Pipeline pipeline, Set<String> entityIds) {
        return pipeline.source().map(Agent::credentials).isPresent()
                && startedRoutes(pipeline).stream()
                        .anyMatch(routePart -> isAmong(entityIds, routePart)
                                && pipeline.agent(routePart.route().targetId()).credentials() != null);
    }

    private static boolean isAmong(Set<String> entityIds, RoutePart routePart) {
        return routePart.destination().isVerifiable()
                && entityIds.contains(routePart.entity().id());
    }

    /**
     * Returns whether some route still lacks a change that was confirmed to the source, and so may exist only in this
     * journal.
     */
    boolean needsJournal() {
        Position delivered = context.syncState().leastDelivered();
        return !context.syncState().isCaughtUp()
                || (delivered != null
                        && Position.later(headAtStart, context.journal().settled())
                                .isAfter(delivered));
    }

    /** Returns the ids of the targets that may have received rows after the lease was lost. */
    Set<String> targetsWrittenLate() {
        return deliveries.entrySet().stream()
                .filter(each -> each.getValue().target().mayHaveWrittenLate())
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    void saveCheckpoints() {
        deliveries.values().forEach(running -> running.worker().saveCheckpoint());
    }

    /** Returns the combined status of one route's parts, or null while the target has no worker. */
    @Nullable
    RouteStatus status(List<RoutePart> routeParts) {
        Running running = deliveries.get(routeParts.get(0).route().targetId());
        if (running == null) {
            return null;
        }
        OngoingProblem sourceError = capture.error() == null ? watch.error() : capture.error();
        return routeParts.stream()
                .map(part -> RouteStatuses.of(
                        part,
                        running.worker().view(part),
                        sourceError,
                        capture.warning(),
                        watch.warning(part),
                        capture.errors()))
                .reduce(RouteStatuses::combine)
                .orElseThrow();
    }

    ProblemState sourceErrorState() {
        return capture.errorState();
    }

    long journalBytes() {
        return context.journal().bytes();
    }

    long retainedBytes() {
        return watch.retainedBytes();
    }

    void askToStop() {
        threads.forEach(WorkerThread::askToStop);
        deliveries.values().forEach(running -> running.worker().askToStop());
    }

    void stop() {
        askToStop();
        try {
            deliveries.values().forEach(running -> stop(running.worker()));
        } finally {
            context.source().close();
            threads.forEach(thread -> thread.awaitEnd(Duration.ofSeconds(10)));
            context.journal().close();
        }
    }

    /**
     * Stops a worker even if its checkpoint cannot be saved, so that the other workers are stopped too. Redis either
     * has its own checkpoint or gets the changes again.
     */
    private static void stop(DeliveryWorker worker) {
        try {
            worker.stop();
        } catch (ProblemException | DataAccessException unsaved) {
            log.debug("The last checkpoint was not saved.", unsaved);
        }
    }

    private record Running(@Nullable Credentials credentials, Target target, DeliveryWorker worker) {}
}
