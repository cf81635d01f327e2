package io.millrace.service.document.file;

import io.millrace.engine.worker.BackgroundTask;
import io.millrace.engine.worker.WorkerErrors;
import io.millrace.service.document.DocumentProperties;
import io.millrace.service.document.FileDocuments;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Runs the rounds. The service is ready whatever the files say, and whether or not their servers are up. */
@Component
final class FileWatch extends BackgroundTask {
    private static final Logger log = LoggerFactory.getLogger(FileWatch.class);
    private static final long FIRST_PAUSE_MILLIS = 300;

    private final DocumentProperties properties;
    private final FileDocuments documents;
    private final ReplicaFileReports sightings;
    private final FileStatusBoard board;

    FileWatch(
            DocumentProperties properties,
            FileDocuments documents,
            ReplicaFileReports sightings,
            FileStatusBoard board) {
        super("pipeline-files", Duration.ofSeconds(2));
        this.properties = properties;
        this.documents = documents;
        this.sightings = sightings;
        this.board = board;
    }

    @Override
    public void start() {
        FileReconciler rounds = new FileReconciler(properties, documents, sightings);
        begin(() -> run(rounds));
    }

    private void run(FileReconciler rounds) {
        try (rounds) {
            attempt(rounds::scan);
            sleep(FIRST_PAUSE_MILLIS);
            while (isRunning() && rounds.hasWork()) {
                attempt(() -> board.show(rounds.next()));
                sleep(properties.poll().toMillis());
            }
            attempt(sightings::withdraw);
        }
    }

    private static void attempt(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | OutOfMemoryError failure) {
            log.error("Pipeline files: {}", WorkerErrors.describe(failure));
        }
    }
}
