package io.millrace.target.connection;

import io.millrace.pipeline.Lease;

/**
 * Lets requests leave for Redis only while the pipeline's lease is held. A process can freeze with a request half sent,
 * and nothing can hold back the rest when it wakes. The gate notes that, for the writers whom Redis itself cannot stop.
 */
public final class Gate {
    private final Lease lease;
    private volatile boolean unfenced;
    private volatile boolean late;

    Gate(Lease lease) {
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

    public boolean letRowsThroughLate() {
        return late;
    }

    boolean isOpen() {
        return lease.isHeld();
    }

    /** A request that left while the gate was open has been written to its socket, or has failed to be. */
    void passed() {
        if (unfenced && !isOpen()) {
            late = true;
        }
    }
}
