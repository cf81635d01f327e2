package io.millrace.document.file;

import io.millrace.document.DocumentProperties;
import io.millrace.document.FileDocuments;
import io.millrace.sync.worker.Failures;
import io.millrace.sync.worker.WorkerThread;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

/** Runs the rounds. The service is ready whatever the files say, and whether or not their servers are up. */
@Component
final class FileWatch implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(FileWatch.class);
    private static final long FIRST_PAUSE_MILLIS = 300;

    private final DocumentProperties properties;
    private final FileDocuments documents;
    private final Sightings sightings;
    private final FileBoard board;
    private final WorkerThread thread = new WorkerThread("pipeline-files");
    private volatile boolean running;

    FileWatch(DocumentProperties properties, FileDocuments documents, Sightings sightings, FileBoard board) {
        this.properties = properties;
        this.documents = documents;
        this.sightings = sightings;
        this.board = board;
    }

    @Override
    public void start() {
        running = true;
        FileRounds rounds = new FileRounds(properties, documents, sightings);
        thread.start(() -> {
            try (rounds) {
                attempt(rounds::scan);
                thread.sleep(FIRST_PAUSE_MILLIS);
                while (thread.isWanted() && rounds.hasWork()) {
                    attempt(() -> board.show(rounds.next()));
                    thread.sleep(properties.poll().toMillis());
                }
                attempt(sightings::withdraw);
            }
        });
    }

    @Override
    public void stop() {
        thread.askToStop();
        thread.awaitEnd(Duration.ofSeconds(2));
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    private static void attempt(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | OutOfMemoryError failure) {
            log.error("Pipeline files: {}", Failures.describe(failure));
        }
    }
}
