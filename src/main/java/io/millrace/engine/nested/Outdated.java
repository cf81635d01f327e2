package io.millrace.engine.nested;

import io.millrace.engine.route.CopyReason;
import io.millrace.model.change.TableName;

/** The log no longer tells which documents to build again, so all must be. */
public final class Outdated extends RuntimeException {
    private final transient CopyReason reason;

    private Outdated(CopyReason.Kind kind, String explanation) {
        super(explanation);
        reason = new CopyReason(kind, explanation);
    }

    static Outdated columnsOf(TableName table) {
        return new Outdated(CopyReason.Kind.OUTDATED, "The columns of " + table + " changed.");
    }

    static Outdated because(String explanation) {
        return new Outdated(CopyReason.Kind.HISTORY_LOST, explanation);
    }

    public CopyReason reason() {
        return reason;
    }
}
