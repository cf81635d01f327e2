package io.millrace.model.problem;

import org.jspecify.annotations.Nullable;

/** Carries a {@link Problem} to the edge or the worker that reports it. */
public class ProblemException extends RuntimeException {
    private final transient Problem problem;

    public ProblemException(Problem problem, @Nullable Throwable cause) {
        super(problem.toString(), cause);
        this.problem = problem;
    }

    public Problem problem() {
        return problem;
    }

    /** The same failure, with {@linkplain Problem#at the field at fault}. */
    public ProblemException at(String path) {
        return new ProblemException(problem.at(path), getCause());
    }
}
