package io.millrace.engine.worker;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Runs jobs that may block on a server. At most one job runs for each key, and no job delays that of another key. */
public final class KeyedJobs implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(KeyedJobs.class);

    private final Set<String> busy = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads;

    public KeyedJobs(String name) {
        CustomizableThreadFactory factory = new CustomizableThreadFactory("millrace-" + name + "-");
        factory.setDaemon(true);
        threads = Executors.newCachedThreadPool(factory);
    }

    /** Starts the job, unless the key's previous job is still running. */
    public void run(String key, Runnable work) {
        try {
            if (busy.add(key)) {
                threads.execute(() -> {
                    try {
                        work.run();
                    } catch (RuntimeException failure) {
                        log.error("{}", WorkerErrors.describe(failure));
                    } finally {
                        busy.remove(key);
                    }
                });
            }
        } catch (RejectedExecutionException closed) {
            busy.remove(key);
        }
    }

    /** Waits up to the limit for the running jobs to end. It is called after {@link #close}. */
    public void awaitEnd(Duration limit) {
        try {
            threads.awaitTermination(limit.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        threads.shutdown();
    }
}
