package io.millrace.source;

import io.millrace.change.Problem;
import io.millrace.change.ProblemException;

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
