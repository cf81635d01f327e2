package io.millrace.engine.copy;

import io.millrace.model.problem.Problem;
import org.jspecify.annotations.Nullable;

/** Ends a pass's turn because something that it waits for takes long. The pass goes on later, and nothing has failed. */
public final class NotYetException extends RuntimeException {
    private final transient @Nullable Problem reason;

    /** @param reason null if the route's status shows it already */
    NotYetException(@Nullable Problem reason) {
        super(null, null, false, false);
        this.reason = reason;
    }

    @Nullable
    public Problem reason() {
        return reason;
    }
}
