package io.millrace.engine;

import static io.millrace.model.problem.Fix.action;

import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.ProblemState;
import io.millrace.engine.worker.WorkerErrors;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.OngoingProblem;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.EntityStatus;
import io.millrace.model.status.Notifier;
import io.millrace.model.status.PipelineStatus;
import io.millrace.model.status.RouteStatus;
import io.millrace.store.Lease;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Holds a {@link PipelineRunner} for each pipeline that this replica owns. Any thread may read it; only the scheduler's
 * thread changes it.
 */
@Component
class PipelineRunners {
    private final RunnerFactory factory;
    private final Notifier notifier;
    private final Map<String, PipelineRunner> runners = new ConcurrentHashMap<>();
    private final Map<String, ProblemState> errorStates = new ConcurrentHashMap<>();

    PipelineRunners(RunnerFactory factory, Notifier notifier) {
        this.factory = factory;
        this.notifier = notifier;
    }

    /** Starts and stops workers until they match the pipeline. A failure is shown in the pipeline's status. */
    void run(Pipeline pipeline, Lease lease) {
        ProblemState errorState = errorStates.computeIfAbsent(
                pipeline.id(),
                id -> new ProblemState(notifier, Notifier.Subject.ofPipeline(id), Notifier.Level.ERROR, "Pipeline"));
        try {
            reconcile(pipeline, lease);
            errorState.clear();
        } catch (RuntimeException failure) {
            if (lease.isHeld()) {
                errorState.raise(WorkerErrors.describe(failure));
            }
        }
    }

    private void reconcile(Pipeline pipeline, Lease lease) {
        Agent source = pipeline.source().orElse(null);
        Credentials credentials = source == null ? null : source.credentials();
        PipelineRunner runner = runners.get(pipeline.id());
        if (runner != null && (source == null || !runner.reads(source))) {
            runners.remove(pipeline.id());
            runner.stop();
        }
        if (source != null && credentials != null) {
            runner = runners.computeIfAbsent(pipeline.id(), id -> factory.create(id, source, credentials, lease));
            runner.apply(pipeline, source);
            runner.saveCheckpoints();
        }
    }

    Optional<PipelineRunner> find(String pipelineId) {
        return Optional.ofNullable(runners.get(pipelineId));
    }

    void askAllToStop() {
        runners.values().forEach(PipelineRunner::askToStop);
    }

    Optional<PipelineRunner> stop(String pipelineId) {
        errorStates.remove(pipelineId);
        Optional<PipelineRunner> runner = Optional.ofNullable(runners.remove(pipelineId));
        runner.ifPresent(PipelineRunner::stop);
        return runner;
    }

    /** Returns whether another replica could take over the pipeline without making or restarting a copy. */
    boolean isMovable(Pipeline pipeline) {
        return find(pipeline.id()).filter(PipelineRunner::needsJournal).isEmpty()
                && status(pipeline, null).entities().stream()
                        .map(entity -> entity.worst().state())
                        .allMatch(state -> state == RouteStatus.State.ACTIVE || state == RouteStatus.State.HOLD);
    }

    /** Returns whether opening or writing the pipeline's journal has kept failing for at least that long. */
    boolean journalFails(String pipelineId, Duration atLeast) {
        return Stream.of(
                        Optional.ofNullable(errorStates.get(pipelineId)),
                        find(pipelineId).map(PipelineRunner::sourceErrorState))
                .flatMap(Optional::stream)
                .anyMatch(errorState -> errorState.hasRecurred(Problem.Code.JOURNAL, atLeast));
    }

    PipelineStatus status(Pipeline pipeline, @Nullable String owner) {
        PipelineRunner runner = runners.get(pipeline.id());
        List<EntityStatus> entities =
                EntityStatus.of(pipeline, (entity, route) -> status(pipeline, entity, route, runner));
        return runner == null
                ? new PipelineStatus(entities, 0, 0, owner)
                : new PipelineStatus(entities, runner.journalBytes(), runner.retainedBytes(), owner);
    }

    private RouteStatus status(Pipeline pipeline, Entity entity, Route route, @Nullable PipelineRunner runner) {
        Agent target = pipeline.agent(route.targetId());
        OngoingProblem obstacle = obstacle(pipeline, target);
        RouteStatus status =
                runner == null || obstacle != null || entity.desiredState().mode() == DesiredState.Mode.NEW
                        ? null
                        : runner.status(RoutePart.partsOf(pipeline, entity, route, target));
        return status == null ? RouteStatuses.idle(entity, route, obstacle) : status;
    }

    private @Nullable OngoingProblem obstacle(Pipeline pipeline, Agent target) {
        boolean hasSource = pipeline.source().map(Agent::credentials).isPresent();
        if (hasSource && target.credentials() != null) {
            ProblemState errorState = errorStates.get(pipeline.id());
            return errorState == null ? null : errorState.current();
        }
        return new OngoingProblem(
                new Problem(
                        hasSource ? Problem.Code.TARGET_SETUP : Problem.Code.SOURCE_SETUP,
                        hasSource
                                ? "The target " + target.id() + " has no credentials."
                                : "There is no source to read.",
                        hasSource
                                ? Fix.of("{}.", action(Action.SET_CREDENTIALS, target.id()))
                                : Fix.of("Add a source, and give it its credentials.")),
                System.currentTimeMillis());
    }
}
