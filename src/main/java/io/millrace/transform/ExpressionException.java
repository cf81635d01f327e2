package io.millrace.transform;

import io.millrace.change.Problem;
import io.millrace.change.ProblemException;
import io.millrace.change.RowData;

/** An expression failed on one row. It will fail on that row again, and may well work on the next. */
public final class ExpressionException extends ProblemException {
    private final String expression;
    private final String reason;

    /** @param rowKey as in {@code id=7}; empty for a keyless table */
    ExpressionException(String field, String expression, String reason, String table, String rowKey) {
        super(
                new Problem(
                        Problem.Code.EXPRESSION,
                        "'" + field + "' (" + expression + ") failed on "
                                + (rowKey.isEmpty() ? "a row" : "the row " + RowData.mark(rowKey)) + " of " + table
                                + ": " + reason
                                + ".",
                        "Save the entity with an expression that copes with this row, or set onExpressionError to"
                                + " DEAD_LETTER to put such rows aside."),
                null);
        this.expression = expression;
        this.reason = RowData.show(reason);
    }

    public String expression() {
        return expression;
    }

    /** Quotes none of the row's values, which may be the very ones that the entity keeps out of Redis. */
    public String reason() {
        return reason;
    }
}
