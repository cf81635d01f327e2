package io.millrace.store;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Hands out leases, and renews them until they are closed. */
public interface Leases {
    /** Whether other replicas may use the same store. */
    boolean areShared();

    Duration leaseTime();

    Holder self();

    /** Returns empty if another replica holds the lease. The caller must not ask for one that this replica holds. */
    Optional<Lease> tryAcquire(String name);

    /** Lists the unreleased leases of all replicas, including expired ones. It is empty unless the store is shared. */
    List<Grant> grants();

    /** Removes the record of a lease if it has run out. */
    void forgetExpired(String name);

    /** @param id tells apart the runs of replicas that have the same name */
    record Holder(String name, String id) {}

    record Grant(String name, Holder holder, boolean expired) {}

    /** The leases of a service whose store is in its own data folder. It gets every lease, and never loses one. */
    record Local(Holder self, Duration leaseTime) implements Leases {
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
}
