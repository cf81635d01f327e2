package io.millrace.transform.expression;

/** A part of an expression makes no sense. The {@link Compiler} adds where it is. */
final class CompileFailure extends RuntimeException {
    final String reason;
    final String remedy;

    CompileFailure(String reason, String remedy) {
        super(reason, null, false, false);
        this.reason = reason;
        this.remedy = remedy;
    }
}
