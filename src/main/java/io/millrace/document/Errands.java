package io.millrace.document;

import io.millrace.sync.worker.Failures;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Work that may wait for a server: one piece at a time for each pipeline, and none holds up another pipeline's. */
public final class Errands implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Errands.class);

    private final Set<String> busy = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads;

    public Errands(String name) {
        CustomizableThreadFactory factory = new CustomizableThreadFactory("millrace-" + name + "-");
        factory.setDaemon(true);
        threads = Executors.newCachedThreadPool(factory);
    }

    /** Does nothing while the pipeline's last piece is under way. */
    public void run(String pipelineId, Runnable work) {
        try {
            if (busy.add(pipelineId)) {
                threads.execute(() -> {
                    try {
                        work.run();
                    } catch (RuntimeException failure) {
                        log.error("{}", Failures.describe(failure));
                    } finally {
                        busy.remove(pipelineId);
                    }
                });
            }
        } catch (RejectedExecutionException closed) {
            busy.remove(pipelineId);
        }
    }

    @Override
    public void close() {
        threads.shutdown();
    }
}
