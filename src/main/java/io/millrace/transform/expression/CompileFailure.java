package io.millrace.transform.expression;

/**
 * Thrown when a part of an expression is invalid. The {@link Compiler} adds its position, and throws an
 * {@link InvalidExpression}.
 */
final class CompileFailure extends RuntimeException {
    final String reason;
    final String remedy;

    CompileFailure(String reason, String remedy) {
        super(reason, null, false, false);
        this.reason = reason;
        this.remedy = remedy;
    }
}
