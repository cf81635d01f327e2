package io.millrace.engine;

import io.millrace.engine.replica.JournalFolder;
import io.millrace.engine.replica.PipelinePlacement;
import io.millrace.engine.verify.VerificationStore;
import io.millrace.engine.worker.WorkerErrors;
import io.millrace.engine.worker.WorkerThread;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.Notifier;
import io.millrace.store.Lease;
import io.millrace.store.Leases;
import io.millrace.store.PipelineStore;
import io.millrace.store.PipelineStore.Leftover;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Starts and stops workers until they match the desired state in the store and the leases that this replica holds.
 * Commands only change the store, so a restart loses none, and any replica can accept them.
 */
@Component
public class PipelineScheduler implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(PipelineScheduler.class);
    private static final long TICK_MILLIS = 1000;

    /** A shared store is polled more often, because a command on another replica cannot wake this one. */
    private static final long SHARED_TICK_MILLIS = 500;

    private static final long JOURNAL_TICK_MILLIS = 3000;

    private final PipelineStore store;
    private final PipelinePlacement placement;
    private final PipelineRunners runners;
    private final RunnerFactory factory;
    private final JournalFolder journals;
    private final AgentCleanup cleanup;
    private final StatusBoard statuses;
    private final VerificationRunner verifications;
    private final LateWriteRepair lateWrites;
    private final Notifier notifier;
    private final Leases leases;
    private final boolean shared;
    private final WorkerThread thread = new WorkerThread("scheduler");
    private final WorkerThread journalThread = new WorkerThread("journals");
    private volatile boolean running;

    PipelineScheduler(
            PipelineStore store,
            PipelinePlacement placement,
            PipelineRunners runners,
            RunnerFactory factory,
            JournalFolder journals,
            AgentCleanup cleanup,
            StatusBoard statuses,
            VerificationRunner verifications,
            LateWriteRepair lateWrites,
            Notifier notifier,
            Leases leases) {
        this.store = store;
        this.placement = placement;
        this.runners = runners;
        this.factory = factory;
        this.journals = journals;
        this.cleanup = cleanup;
        this.statuses = statuses;
        this.verifications = verifications;
        this.lateWrites = lateWrites;
        this.notifier = notifier;
        this.leases = leases;
        shared = leases.areShared();
    }

    @Override
    public void start() {
        running = true;
        thread.start(() -> repeat(thread, shared ? SHARED_TICK_MILLIS : TICK_MILLIS, this::tick));
        journalThread.start(() -> repeat(journalThread, JOURNAL_TICK_MILLIS, factory::maintainJournals));
        cleanup.start();
    }

    @Override
    public void stop() {
        cleanup.stop();
        journalThread.askToStop();
        thread.askToStop();
        thread.awaitEnd(Duration.ofSeconds(30));
        runners.askAllToStop();
        placement.leave();
        for (String pipelineId : placement.held().keySet()) {
            runners.stop(pipelineId);
            placement.release(pipelineId);
        }
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @EventListener(PipelineStore.Changed.class)
    public void wake() {
        thread.wake();
    }

    /**
     * Repeats the work until the thread is stopped. A failure that persists, such as an outage of the store, is logged
     * once.
     */
    private static void repeat(WorkerThread on, long pauseMillis, Runnable work) {
        Problem last = null;
        while (on.shouldRun()) {
            try {
                work.run();
                last = null;
            } catch (RuntimeException | OutOfMemoryError failure) {
                Problem problem = WorkerErrors.describe(failure);
                if (!problem.equals(last)) {
                    log.error("{}", problem);
                }
                last = problem;
            }
            on.sleep(pauseMillis);
        }
    }

    /**
     * Runs one round. A pipeline is run only from what was read after its lease was taken, because older data could
     * undo an earlier owner's work.
     */
    private void tick() {
        stopLostPipelines();
        Map<String, Lease> held = placement.held();
        // Leftovers are read before the pipelines, so that the workers which used these agents are stopped below before
        // anything of theirs is dropped.
        List<Leftover> leftovers = store.leftovers();
        // Verifications are read before the pipelines too, so that the pipelines include every command that preceded a
        // verification.
        List<VerificationStore.Open> asked = verifications.open();
        Map<String, Pipeline> pipelines = new LinkedHashMap<>();
        store.all().forEach(pipeline -> pipelines.put(pipeline.id(), pipeline));

        held.forEach((pipelineId, lease) -> {
            Pipeline pipeline = pipelines.get(pipelineId);
            if (pipeline == null) {
                stop(pipelineId);
            } else {
                runners.run(pipeline, lease);
            }
        });
        cleanup.take(leftovers, held);
        verifications.serve(asked, held, thread::wake);
        lateWrites.requestCopies();
        List<Pipeline> ours = pipelines.values().stream()
                .filter(pipeline -> held.containsKey(pipeline.id()))
                .toList();
        if (shared) {
            ours.forEach(pipeline -> statuses.publish(pipeline, Objects.requireNonNull(held.get(pipeline.id()))));
            leaveFailingJournals(ours);
        }

        Set<String> ids = new HashSet<>(pipelines.keySet());
        leftovers.forEach(leftover -> ids.add(leftover.pipelineId()));
        try {
            held.forEach((pipelineId, lease) -> {
                if (!pipelines.containsKey(pipelineId)) {
                    remove(pipelineId, lease);
                }
            });
        } finally {
            // A journal that cannot be deleted must not keep other pipelines from starting.
            rebalance(ids, ours, held);
        }
    }

    private void rebalance(Set<String> ids, List<Pipeline> ours, Map<String, Lease> held) {
        if (placement.takeShare(ids)) {
            thread.wake();
        } else if (placement.hasTooMany()) {
            ours.stream()
                    .filter(pipeline -> !verifications.isBusy(pipeline.id()) && runners.isMovable(pipeline))
                    .findFirst()
                    .ifPresent(pipeline -> handOver(pipeline.id(), Objects.requireNonNull(held.get(pipeline.id()))));
        }
    }

    /**
     * Gives up the pipelines whose journals keep failing, if another replica can take them. A move forces a new copy of
     * the entities that need the journal, so a failing disk gets the lease time to recover, as a silent replica does.
     */
    private void leaveFailingJournals(List<Pipeline> ours) {
        List<String> failing = ours.stream()
                .map(Pipeline::id)
                .filter(pipelineId -> runners.journalFails(pipelineId, leases.leaseTime()))
                .toList();
        placement.reviewDiskHealth(!failing.isEmpty());
        if (placement.isUnfit()) {
            for (String pipelineId : failing) {
                notifier.send(
                        Notifier.Level.WARNING,
                        Notifier.Subject.ofPipeline(pipelineId),
                        "The replica " + leases.self().name()
                                + " cannot write the journal, and leaves the pipeline to another.");
                stop(pipelineId);
                placement.release(pipelineId);
            }
        }
    }

    /**
     * Stops the pipelines whose leases were lost. This does not use the store, whose outage may be why they were lost.
     */
    private void stopLostPipelines() {
        placement.held().forEach((pipelineId, lease) -> {
            if (!lease.isHeld()) {
                log.warn("[pipeline {}] {}", pipelineId, Lease.lost());
                stop(pipelineId);
                placement.release(pipelineId);
            }
        });
    }

    private void handOver(String pipelineId, Lease lease) {
        // The check is repeated now that the workers have stopped. If the journal is needed after all, the next tick
        // restarts the pipeline here.
        if (stop(pipelineId).filter(PipelineRunner::needsJournal).isEmpty()) {
            placement.handOver(pipelineId, lease);
        }
    }

    private void remove(String pipelineId, Lease lease) {
        journals.delete(pipelineId);
        if (store.leftovers().stream()
                .noneMatch(leftover -> leftover.pipelineId().equals(pipelineId))) {
            factory.forget(pipelineId, lease);
            verifications.forget(pipelineId, lease);
            placement.forget(pipelineId, lease);
        }
    }

    private Optional<PipelineRunner> stop(String pipelineId) {
        verifications.abandon(pipelineId);
        statuses.forget(pipelineId);
        Optional<PipelineRunner> stopped = runners.stop(pipelineId);
        stopped.ifPresent(runner -> lateWrites.suspect(pipelineId, runner.targetsWrittenLate()));
        return stopped;
    }
}
