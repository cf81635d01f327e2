package io.millrace.redis;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import java.util.Map;

/** Thrown when Redis refused the commands of some parts, for a reason that does not stop the other parts. */
public final class RefusedException extends ProblemException {
    private final transient Map<String, Problem> byPart;

    public RefusedException(Map<String, Problem> byPart) {
        super(byPart.values().iterator().next(), null);
        this.byPart = Map.copyOf(byPart);
    }

    public Map<String, Problem> byPart() {
        return byPart;
    }
}
