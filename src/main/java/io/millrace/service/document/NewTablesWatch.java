package io.millrace.service.document;

import io.millrace.engine.worker.BackgroundTask;
import io.millrace.engine.worker.KeyedJobs;
import io.millrace.engine.worker.ProblemState;
import io.millrace.engine.worker.WorkerErrors;
import io.millrace.model.status.Notifier;
import io.millrace.store.Ownership;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Looks for new tables in one pipeline at a time, in turn, so that many pipelines cost no more than a few. */
@Component
final class NewTablesWatch extends BackgroundTask {
    private static final Logger log = LoggerFactory.getLogger(NewTablesWatch.class);
    private static final int POLLS_BETWEEN_LOOKS = 5;

    private final AppliedDocumentStore documents;
    private final NewTables newTables;
    private final Ownership ownership;
    private final Notifier notifier;
    private final long pollMillis;
    private final KeyedJobs jobs = new KeyedJobs("new-tables");
    private final Map<String, ProblemState> problemStates = new ConcurrentHashMap<>();

    NewTablesWatch(
            AppliedDocumentStore documents,
            NewTables newTables,
            Ownership ownership,
            Notifier notifier,
            DocumentProperties properties) {
        super("new-tables", Duration.ZERO);
        this.documents = documents;
        this.newTables = newTables;
        this.ownership = ownership;
        this.notifier = notifier;
        pollMillis = properties.poll().toMillis();
    }

    @Override
    public void start() {
        begin(this::run);
    }

    private void run() {
        while (isRunning()) {
            List<String> due = due();
            problemStates.keySet().retainAll(due);
            for (String pipelineId : due) {
                jobs.run(pipelineId, () -> look(pipelineId));
                sleep(pollMillis);
            }
            sleep(pollMillis * Math.max(0, POLLS_BETWEEN_LOOKS - due.size()));
        }
    }

    @Override
    public void stop() {
        super.stop();
        jobs.close();
    }

    private List<String> due() {
        try {
            return documents.following().stream().filter(ownership::owns).toList();
        } catch (RuntimeException storeIsDown) {
            log.debug("{}", WorkerErrors.describe(storeIsDown));
            return List.of();
        }
    }

    private void look(String pipelineId) {
        ProblemState state = problemStates.computeIfAbsent(
                pipelineId,
                id -> new ProblemState(
                        notifier, Notifier.Subject.ofPipeline(id), Notifier.Level.WARNING, "followNewTables"));
        try {
            newTables.look(pipelineId);
            state.clear();
        } catch (RuntimeException failure) {
            if (isRunning()) {
                state.raise(WorkerErrors.describe(failure));
            }
        }
    }
}
