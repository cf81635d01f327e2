package io.millrace.engine.delivery;

import io.millrace.engine.coverage.Coverage;
import io.millrace.model.change.Position;
import io.millrace.model.pipeline.Mapping;
import org.jspecify.annotations.Nullable;

/** Keeps what {@link RouteWriters} has worked out for one route, so that the next change need not wait for it. */
final class WriterCache {
    private @Nullable RouteWriter writer;
    private @Nullable EarlierColumns earlierColumns;
    private @Nullable EarlierMapping earlier;
    private int overhead = 128;

    @Nullable
    RouteWriter writer() {
        return writer;
    }

    void setWriter(RouteWriter next) {
        writer = next;
    }

    @Nullable
    EarlierColumns earlierColumns() {
        return earlierColumns;
    }

    void setEarlierColumns(EarlierColumns next) {
        earlierColumns = next;
    }

    void forgetWriter() {
        writer = null;
        earlierColumns = null;
    }

    /**
     * Returns by how many bytes the commands of the last change exceeded its rows. This estimate sizes the next batch's
     * buffer.
     */
    int overhead() {
        return overhead;
    }

    void setOverhead(int bytes) {
        overhead = bytes;
    }

    /**
     * Returns the mapping from before the last edit, while older changes may still arrive. The journal holds only the
     * columns that were in use, so changes captured before the edit may not fit the new mapping. A route that appends
     * writes those changes as if the edit had been saved a moment later.
     */
    @Nullable
    Mapping earlierMapping() {
        return earlier == null ? null : earlier.mapping();
    }

    /** Keeps the mapping that an edit has replaced, unless a still older one is needed. */
    void keepEarlierMapping(Mapping replaced) {
        earlier = new EarlierMapping(earlier == null ? replaced : earlier.mapping(), new CatchUp());
    }

    /** Forgets the earlier mapping once the route is held, or has the changes from before the edit. */
    void reviewEarlierMapping(boolean isActive, Position at, Coverage.CaughtUpMark mark) {
        if (earlier != null && (!isActive || earlier.catchUp().isDone(at, mark))) {
            earlier = null;
        }
    }

    private record EarlierMapping(Mapping mapping, CatchUp catchUp) {}
}
