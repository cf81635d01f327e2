package io.millrace.transform.expression;

/** An expression cannot give a value for this row. The reason never quotes the row. */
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
