package io.millrace.engine.nested;

import io.millrace.engine.route.CopyReason;
import io.millrace.model.change.TableName;

/** Thrown when the log no longer tells which documents to build again, so that the entity has to be copied again. */
public final class DocumentsOutdatedException extends RuntimeException {
    private final transient CopyReason reason;

    private DocumentsOutdatedException(CopyReason.Kind kind, String explanation) {
        super(explanation);
        reason = new CopyReason(kind, explanation);
    }

    static DocumentsOutdatedException columnsOf(TableName table) {
        return new DocumentsOutdatedException(CopyReason.Kind.OUTDATED, "The columns of " + table + " changed.");
    }

    static DocumentsOutdatedException because(String explanation) {
        return new DocumentsOutdatedException(CopyReason.Kind.HISTORY_LOST, explanation);
    }

    public CopyReason reason() {
        return reason;
    }
}
