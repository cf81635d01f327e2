package io.millrace.engine.route;

import io.millrace.model.status.RouteStatus;
import org.jspecify.annotations.Nullable;

/**
 * What the patrol has done for one copy of a mirror. It is stored as JSON in the {@link CopyRecord}.
 *
 * @param ownsKeys whether Redis is known to have no key left that a merging copy kept, so that extra keys may go
 * @param beganAtMillis when the latest pass began; null before the first
 * @param pass null between two passes
 * @param refused whether the last pass ended at something that it may not or cannot do, of which the user was told
 */
public record PatrolState(
        boolean ownsKeys,
        @Nullable Long beganAtMillis,
        @Nullable Pass pass,
        RouteStatus.Drift drift,
        boolean refused) {
    public static final PatrolState AFTER_MERGE = new PatrolState(false, null, null, RouteStatus.Drift.NONE, false);
    static final PatrolState AFTER_SWEEP = new PatrolState(true, null, null, RouteStatus.Drift.NONE, false);

    /**
     * A pass that has not ended.
     *
     * @param cursor how far rows are compared, with its key bounds encrypted
     * @param drift what this pass has found so far
     * @param isRight whether everything so far was judged, and is right now
     */
    public record Pass(String cursor, RouteStatus.Drift drift, boolean isRight) {}

    public PatrolState beginning(long millis, String cursor) {
        return new PatrolState(ownsKeys, millis, new Pass(cursor, RouteStatus.Drift.NONE, true), drift, refused);
    }

    /** Adds to the pass what one of its turns has done. */
    public PatrolState advanced(String cursor, RouteStatus.Drift found, boolean isRight) {
        Pass next = pass == null ? null : new Pass(cursor, pass.drift().plus(found), pass.isRight() && isRight);
        return new PatrolState(
                ownsKeys, beganAtMillis, next, drift.plus(new RouteStatus.Drift(found.repaired(), 0)), refused);
    }

    public PatrolState owningKeys() {
        return new PatrolState(true, beganAtMillis, pass, drift, refused);
    }

    public PatrolState ended(boolean byRefusal) {
        long left = pass == null ? drift.left() : pass.drift().left();
        return new PatrolState(ownsKeys, beganAtMillis, null, new RouteStatus.Drift(drift.repaired(), left), byRefusal);
    }
}
