package io.millrace.source;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;

/** The refusals of what not every source can do. */
final class Unsupported {
    private Unsupported() {}

    static ProblemException embedding() {
        return new Problem(
                        Problem.Code.NOT_SUPPORTED,
                        "This kind of source cannot embed the rows of other tables.",
                        "Leave 'embed' out, and give each table an entity of its own.")
                .exception();
    }
}
