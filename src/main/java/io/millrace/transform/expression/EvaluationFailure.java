package io.millrace.transform.expression;

/** Thrown when an expression cannot give a value for a row. The reason never quotes the row's values. */
public final class EvaluationFailure extends RuntimeException {
    private final String reason;

    EvaluationFailure(String reason) {
        super(reason, null, false, false);
        this.reason = reason;
    }

    public String reason() {
        return reason;
    }
}
