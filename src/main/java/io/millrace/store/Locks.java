package io.millrace.store;

import java.util.function.Supplier;

/** Named locks that hold across threads and replicas. */
public interface Locks {
    /**
     * Waits for the lock and does the work, which may take the same lock again. A replica that dies or freezes loses its
     * locks after the lease time, so the work's writes should be safe even then. Call it outside any transaction.
     */
    <T> T call(String name, Supplier<T> work);

    default void run(String name, Runnable work) {
        call(name, () -> {
            work.run();
            return true;
        });
    }
}
