package io.millrace.redis;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import java.util.Map;

/** Redis refused the commands of some entities, for a reason that leaves the others free to go on. */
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
