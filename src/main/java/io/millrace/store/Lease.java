package io.millrace.store;

import io.millrace.model.problem.Problem;

/**
 * One replica's exclusive right to a pipeline or a lock, until it closes the lease or fails to renew it. A lost lease
 * stays lost.
 */
public interface Lease extends AutoCloseable {
    /** The lease of a service that shares its store with no other replica. */
    Lease UNCONTESTED = new Lease() {};

    /**
     * Answers by this replica's clock, by which the lease ends earlier than in the store. It is cheap enough to call
     * before every write.
     */
    default boolean isHeld() {
        return true;
    }

    default void require() {
        if (!isHeld()) {
            throw lost().exception();
        }
    }

    /** Like {@link #require()}, but it asks the store: the clock of a machine that was suspended may have stood still. */
    default void confirm() {}

    /** Whether the store gave the lease to another replica while {@link #isHeld()} was still true. */
    default boolean wasLostUnnoticed() {
        return false;
    }

    /** Identifies this process of this replica. It is empty if the store is not shared. */
    default String holder() {
        return "";
    }

    default boolean isContested() {
        return !holder().isEmpty();
    }

    /**
     * Returns a condition that fences a statement on the store. It is true only while the store has this lease, and it
     * locks the lease's row, so no takeover can commit before the statement does.
     */
    default String sqlCondition() {
        return "TRUE";
    }

    /** Releases the lease, so that another replica can take it at once. */
    @Override
    default void close() {}

    static Problem lost() {
        return new Problem(
                Problem.Code.CONFLICT,
                "This replica has lost its lease, as after a freeze or an outage of the store.",
                "The replica that gets the lease carries on by itself.");
    }
}
