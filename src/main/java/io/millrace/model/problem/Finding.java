package io.millrace.model.problem;

/** One line of a preflight. The remedy is empty where there is nothing to do. */
public record Finding(Outcome outcome, String message, String remedy) {
    public enum Outcome {
        PASSED,
        WARNING,
        /** The account may not look, which says nothing about the answer. */
        NOT_CHECKED,
        FAILED
    }
}
