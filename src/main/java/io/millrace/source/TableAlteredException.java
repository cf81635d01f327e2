package io.millrace.source;

import io.millrace.model.change.TableName;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;

/** Thrown when a {@link TableScan} no longer describes its table. A new scan can go on. */
public final class TableAlteredException extends ProblemException {
    public TableAlteredException(TableName table) {
        super(
                new Problem(
                        Problem.Code.SOURCE_BUSY,
                        "The columns of " + table + " changed while it was read.",
                        "Run the command again if Millrace does not go on by itself."),
                null);
    }
}
