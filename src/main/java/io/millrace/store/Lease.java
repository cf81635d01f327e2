package io.millrace.store;

import io.millrace.model.problem.Problem;

/** One replica's right to something, until it gives it up or fails to renew it. Once lost it stays lost. */
public interface Lease extends AutoCloseable {
    /** For what no other replica could want. */
    Lease UNCONTESTED = new Lease() {};

    /** By this replica's clock, which gives up before the store does. It is cheap enough to ask before every write. */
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

    /** Whether the store had given it away while {@link #isHeld()} still said yes. */
    default boolean wasLostUnnoticed() {
        return false;
    }

    /** Names this run of this replica, and is empty if no other replica could want the lease. */
    default String holder() {
        return "";
    }

    default boolean isContested() {
        return !holder().isEmpty();
    }

    /** A condition for a statement on the store. It is true only under this lease, and no takeover can overtake it. */
    default String sqlCondition() {
        return "TRUE";
    }

    /** Gives it up, so that another replica can have it at once. */
    @Override
    default void close() {}

    static Problem lost() {
        return new Problem(
                Problem.Code.CONFLICT,
                "This replica has lost its lease, as after a freeze or an outage of the store.",
                "The replica that gets the lease carries on by itself.");
    }
}
