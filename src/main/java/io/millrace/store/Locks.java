package io.millrace.store;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/**
 * Named locks that hold across threads and replicas. The threads of this replica queue on a monitor, and the first of
 * them takes a lease.
 */
@Component
public final class Locks {
    private static final Duration RETRY = Duration.ofMillis(50);

    private final Leases leases;
    private final LoadingCache<String, Object> monitors =
            Caffeine.newBuilder().weakValues().build(name -> new Object());

    Locks(Leases leases) {
        this.leases = leases;
    }

    /**
     * Waits for the lock and does the work, which may take the same lock again. A replica that dies or freezes loses its
     * locks after the lease time, so the work's writes should be safe even then. Call it outside any transaction.
     */
    public <T> T call(String name, Supplier<T> work) {
        Object monitor = monitors.get(name);
        if (Thread.holdsLock(monitor)) {
            return work.get();
        }
        synchronized (monitor) {
            Lease lease = await("lock/" + name);
            try (lease) {
                return work.get();
            }
        }
    }

    public void run(String name, Runnable work) {
        call(name, () -> {
            work.run();
            return true;
        });
    }

    private Lease await(String name) {
        while (true) {
            Optional<Lease> lease = leases.tryAcquire(name);
            if (lease.isPresent()) {
                return lease.get();
            }
            try {
                Thread.sleep(RETRY.toMillis());
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException("Interrupted while waiting for " + name, stopping);
            }
        }
    }
}
