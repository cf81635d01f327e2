package io.millrace.engine.delivery;

import io.millrace.engine.coverage.Coverage;
import io.millrace.model.change.Position;
import org.jspecify.annotations.Nullable;

/** Tells when a route has got every change that the source had committed when this was made. */
final class CatchUp {
    private final long sinceMillis = System.currentTimeMillis();
    private @Nullable Position end;

    /** @param mark the latest moment at which the journal was level with the source */
    boolean isDone(Position routePosition, Coverage.CaughtUpMark mark) {
        // The first such mark is kept, because under load the latest one is always a little ahead.
        if (end == null && mark.atMillis() > sinceMillis) {
            end = mark.position();
        }
        return end != null && !end.isAfter(routePosition);
    }
}
