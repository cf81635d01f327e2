package io.millrace.model.pipeline;

import io.millrace.model.change.Operation;
import java.util.List;
import java.util.Set;

/**
 * How an entity reaches one target. An entity has at most one route to each.
 *
 * @param settings what overrides the target agent's settings
 * @param outputs empty for the default hash, and for a stream
 */
public record Route(
        String targetId,
        KeyNaming naming,
        Mapping mapping,
        Set<Operation> allowedOperations,
        Settings settings,
        List<Output> outputs) {
    public Route {
        allowedOperations = Set.copyOf(allowedOperations);
        outputs = List.copyOf(outputs);
    }

    public boolean takesOnlyInserts() {
        return !allowedOperations.contains(Operation.UPDATE) && !allowedOperations.contains(Operation.DELETE);
    }

    public Route withMapping(Mapping next) {
        return new Route(targetId, naming, next, allowedOperations, settings, outputs);
    }
}
