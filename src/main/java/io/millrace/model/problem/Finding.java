package io.millrace.model.problem;

import org.jspecify.annotations.Nullable;

/**
 * One line of a preflight.
 *
 * @param fix {@link Fix#NONE} where there is nothing to do
 * @param field as in a {@link Problem}
 */
public record Finding(
        Outcome outcome, String message, Fix fix, @Nullable String field) {

    public Finding(Outcome outcome, String message, Fix fix) {
        this(outcome, message, fix, null);
    }

    public Finding(Outcome outcome, String message, String remedy) {
        this(outcome, message, Fix.of(remedy));
    }

    public Finding(Outcome outcome, Problem problem) {
        this(outcome, problem.message(), problem.fix(), problem.field());
    }

    /** The fix in the words that suit a log or a file. */
    public String remedy() {
        return fix.toString();
    }

    public enum Outcome {
        PASSED,
        WARNING,
        /** The account may not run the check, so the answer is unknown. */
        NOT_CHECKED,
        FAILED
    }
}
