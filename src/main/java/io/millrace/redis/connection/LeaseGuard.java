package io.millrace.redis.connection;

import io.millrace.store.Lease;

/**
 * Lets requests leave for Redis only while the pipeline's lease is held. Nothing can hold back the rest of a request that
 * was half sent when the process froze, nor one that is stuck in the network, nor those of a machine whose clock stood
 * still. The gate notes them, for the writers whom Redis itself cannot stop.
 */
public final class LeaseGuard {
    private final Lease lease;
    private volatile boolean unfenced;
    private volatile boolean late;

    LeaseGuard(Lease lease) {
        this.lease = lease;
    }

    /** Asks the store. Between reading a checkpoint and replacing it, this keeps a deposed owner from taking it back. */
    public void confirm() {
        lease.confirm();
    }

    /** Says whether Redis would run the present session's rows even after another had taken over. */
    public void setUnfenced(boolean now) {
        unfenced = now;
    }

    public boolean mayHaveWrittenLate() {
        return late || (unfenced && lease.wasLostUnnoticed());
    }

    boolean isOpen() {
        return lease.isHeld();
    }

    /** A request that left while the gate was open has now been written to its socket, or given up. */
    void passed() {
        if (unfenced && !isOpen()) {
            late = true;
        }
    }
}
