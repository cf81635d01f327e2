package io.millrace.store;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/** Threads of this replica queue in memory, and the first of them asks for the lease. */
@Component
final class LeasedLocks implements Locks {
    private static final Duration RETRY = Duration.ofMillis(50);

    private final Leases leases;
    private final LoadingCache<String, Object> monitors =
            Caffeine.newBuilder().weakValues().build(name -> new Object());

    LeasedLocks(Leases leases) {
        this.leases = leases;
    }

    @Override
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
