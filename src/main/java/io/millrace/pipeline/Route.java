package io.millrace.pipeline;

import io.millrace.change.Operation;
import java.util.Set;

/**
 * How an entity reaches one target. An entity has at most one route to each.
 *
 * @param settings what overrides the target agent's settings
 */
public record Route(
        String targetId, Naming naming, Mapping mapping, Set<Operation> allowedOperations, Settings settings) {
    public Route {
        allowedOperations = Set.copyOf(allowedOperations);
    }
}
