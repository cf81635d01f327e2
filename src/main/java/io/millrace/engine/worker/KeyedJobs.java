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

/** Work that may wait for a server: one piece at a time for each key, and none holds up another key's. */
public final class KeyedJobs implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(KeyedJobs.class);

    private final Set<String> busy = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads;

    public KeyedJobs(String name) {
        CustomizableThreadFactory factory = new CustomizableThreadFactory("millrace-" + name + "-");
        factory.setDaemon(true);
        threads = Executors.newCachedThreadPool(factory);
    }

    /** Does nothing while the key's last piece is under way. */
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

    /** After {@link #close}: gives the pieces that are under way so long to end. */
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
