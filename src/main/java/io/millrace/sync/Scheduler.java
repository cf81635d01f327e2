package io.millrace.sync;

import io.millrace.change.Problem;
import io.millrace.pipeline.Agent;
import io.millrace.pipeline.Credentials;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Intent;
import io.millrace.pipeline.Notifier;
import io.millrace.pipeline.Ownership;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.PipelineStore;
import io.millrace.pipeline.Route;
import io.millrace.sync.route.Assignment;
import io.millrace.sync.worker.Alarm;
import io.millrace.sync.worker.Failures;
import io.millrace.sync.worker.Trouble;
import io.millrace.sync.worker.WorkerThread;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** Starts and stops workers until they match the store. Commands only change the store, so a restart forgets none. */
@Component
class Scheduler implements SmartLifecycle, StatusBoard, Ownership {
    private static final Logger log = LoggerFactory.getLogger(Scheduler.class);
    private static final long TICK_MILLIS = 1000;
    private static final long JOURNAL_TICK_MILLIS = 3000;

    private final PipelineStore store;
    private final RunnerFactory factory;
    private final Cleanup cleanup;
    private final Notifier notifier;
    private final WorkerThread thread = new WorkerThread("scheduler");
    private final WorkerThread journalThread = new WorkerThread("journals");
    private final Map<String, PipelineRunner> runners = new ConcurrentHashMap<>();
    private final Map<String, Alarm> alarms = new ConcurrentHashMap<>();
    private final Set<String> withState = new HashSet<>();
    private volatile boolean running;

    Scheduler(PipelineStore store, RunnerFactory factory, Cleanup cleanup, Notifier notifier) {
        this.store = store;
        this.factory = factory;
        this.cleanup = cleanup;
        this.notifier = notifier;
    }

    @Override
    public void start() {
        running = true;
        withState.addAll(factory.pipelinesWithState());
        thread.start(() -> repeat(thread, TICK_MILLIS, this::reconcile));
        journalThread.start(() -> repeat(journalThread, JOURNAL_TICK_MILLIS, factory::maintainJournals));
        cleanup.start();
    }

    @Override
    public void stop() {
        cleanup.stop();
        journalThread.askToStop();
        thread.askToStop();
        thread.awaitEnd(Duration.ofSeconds(30));
        runners.values().forEach(PipelineRunner::askToStop);
        runners.values().forEach(PipelineRunner::stop);
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public boolean owns(String pipelineId) {
        return running;
    }

    @EventListener(PipelineStore.Changed.class)
    void wake() {
        thread.wake();
    }

    private static void repeat(WorkerThread on, long pauseMillis, Runnable work) {
        while (on.isWanted()) {
            try {
                work.run();
            } catch (RuntimeException | OutOfMemoryError failure) {
                log.error("{}", Failures.describe(failure));
            }
            on.sleep(pauseMillis);
        }
    }

    private void reconcile() {
        // Read first: the workers that used these agents are stopped below, before anything of theirs is dropped.
        List<PipelineStore.Leftover> leftovers = store.leftovers();
        Set<String> deleted = new HashSet<>(withState);
        for (Pipeline pipeline : store.all()) {
            deleted.remove(pipeline.id());
            withState.add(pipeline.id());
            try {
                reconcile(pipeline);
                alarm(pipeline.id()).clear();
            } catch (RuntimeException failure) {
                alarm(pipeline.id()).raise(Failures.describe(failure));
            }
        }
        for (String pipelineId : deleted) {
            stopRunner(pipelineId);
            factory.deleteJournal(pipelineId);
            alarms.remove(pipelineId);
            if (store.leftovers().stream()
                    .noneMatch(leftover -> leftover.pipelineId().equals(pipelineId))) {
                factory.forget(pipelineId);
                withState.remove(pipelineId);
            }
        }
        cleanup.take(leftovers);
    }

    private void reconcile(Pipeline pipeline) {
        Agent source = pipeline.source().orElse(null);
        Credentials credentials = source == null ? null : source.credentials();
        PipelineRunner runner = runners.get(pipeline.id());
        if (runner != null && (source == null || !runner.reads(source))) {
            stopRunner(pipeline.id());
        }
        if (source != null && credentials != null) {
            runner = runners.computeIfAbsent(pipeline.id(), id -> factory.create(id, source, credentials));
            runner.apply(pipeline, source);
            runner.saveCheckpoints();
        }
    }

    @Nullable
    PipelineRunner runner(String pipelineId) {
        return runners.get(pipelineId);
    }

    private void stopRunner(String pipelineId) {
        PipelineRunner runner = runners.remove(pipelineId);
        if (runner != null) {
            runner.stop();
        }
    }

    private Alarm alarm(String pipelineId) {
        return alarms.computeIfAbsent(
                pipelineId,
                id -> new Alarm(notifier, new Notifier.Subject(id, "", ""), Notifier.Level.ERROR, "Pipeline"));
    }

    @Override
    public PipelineStatus status(Pipeline pipeline) {
        PipelineRunner runner = runners.get(pipeline.id());
        List<EntityStatus> entities = pipeline.entities().stream()
                .map(entity -> new EntityStatus(
                        entity,
                        entity.routes().stream()
                                .map(route -> status(pipeline, entity, route, runner))
                                .toList()))
                .toList();
        return runner == null
                ? new PipelineStatus(entities, 0, 0)
                : new PipelineStatus(entities, runner.journalBytes(), runner.retainedBytes());
    }

    private RouteStatus status(Pipeline pipeline, Entity entity, Route route, @Nullable PipelineRunner runner) {
        Agent target = pipeline.targets().stream()
                .filter(agent -> agent.id().equals(route.targetId()))
                .findFirst()
                .orElseThrow();
        Trouble obstacle = obstacle(pipeline, target);
        RouteStatus status =
                runner == null || obstacle != null || entity.intent().mode() == Intent.Mode.NEW
                        ? null
                        : runner.status(Assignment.partsOf(pipeline, entity, route, target));
        return status == null ? RouteStatuses.idle(entity, route, obstacle) : status;
    }

    private @Nullable Trouble obstacle(Pipeline pipeline, Agent target) {
        boolean hasSource = pipeline.source().map(Agent::credentials).isPresent();
        if (hasSource && target.credentials() != null) {
            Alarm alarm = alarms.get(pipeline.id());
            return alarm == null ? null : alarm.trouble();
        }
        return new Trouble(
                new Problem(
                        hasSource ? Problem.Code.TARGET_SETUP : Problem.Code.SOURCE_SETUP,
                        hasSource
                                ? "The target " + target.id() + " has no credentials."
                                : "There is no source to read.",
                        "Add the agent if it is missing, and PUT /pipelines/" + pipeline.id()
                                + "/agents/{agentId}/config/credentials."),
                System.currentTimeMillis());
    }
}
