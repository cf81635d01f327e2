package io.millrace.redis.connection;

import io.millrace.store.Lease;

/**
 * Lets requests leave for Redis only while the pipeline's lease is held.
 *
 * <p>Some requests cannot be held back: one that was half sent when the process froze, one that is stuck in the
 * network, and those of a machine whose clock stood still. Where Redis cannot fence them off either, the guard records
 * that rows may have been written late.
 */
public final class LeaseGuard {
    private final Lease lease;
    private volatile boolean unfenced;
    private volatile boolean late;

    LeaseGuard(Lease lease) {
        this.lease = lease;
    }

    /**
     * Confirms the lease with the store. A claim does this after reading the checkpoint and before replacing it, so
     * that a replica which has lost the lease cannot take the checkpoint back.
     */
    public void confirm() {
        lease.confirm();
    }

    /** Records whether Redis would run the present session's rows even after another session has taken over. */
    public void setUnfenced(boolean now) {
        unfenced = now;
    }

    public boolean mayHaveWrittenLate() {
        return late || (unfenced && lease.wasLostUnnoticed());
    }

    boolean isOpen() {
        return lease.isHeld();
    }

    /** Called when a request that passed the guard has been written to its socket, or has been given up. */
    void passed() {
        if (unfenced && !isOpen()) {
            late = true;
        }
    }
}
