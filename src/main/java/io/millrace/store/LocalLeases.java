package io.millrace.store;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The leases of a service whose store is in its own data folder: it has them all, for good. */
record LocalLeases(Holder self, Duration leaseTime) implements Leases {
    @Override
    public boolean areShared() {
        return false;
    }

    @Override
    public Optional<Lease> tryAcquire(String name) {
        return Optional.of(Lease.UNCONTESTED);
    }

    @Override
    public List<Grant> grants() {
        return List.of();
    }

    @Override
    public void forgetExpired(String name) {}
}
