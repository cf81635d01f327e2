package io.millrace.engine.delivery;

import io.millrace.engine.coverage.Coverage;
import io.millrace.model.change.Position;
import org.jspecify.annotations.Nullable;

/** Detects when a route has received every change that the source had committed when this object was created. */
final class CatchUp {
    private final long sinceMillis = System.currentTimeMillis();
    private @Nullable Position end;

    /**
     * Returns whether a route at the given position has all those changes.
     *
     * @param mark the latest moment at which the journal had caught up with the source
     */
    boolean isDone(Position routePosition, Coverage.CaughtUpMark mark) {
        // The first mark after creation is kept as the goal, because under load the latest mark is always a little
        // ahead of the route.
        if (end == null && mark.atMillis() > sinceMillis) {
            end = mark.position();
        }
        return end != null && !end.isAfter(routePosition);
    }
}
