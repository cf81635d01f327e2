package io.millrace.service.document;

import io.millrace.engine.route.RoutePart;
import io.millrace.model.pipeline.Command;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.service.orchestration.OrchestrationSpec;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * What applying a document would store and command. Nothing of it is stored yet.
 *
 * @param pipeline the pipeline, whose new entities have not been started
 * @param starts the ids of the entities to start, as {@code holds} has those to hold
 * @param rewritten by entity id, the targets on which a new route may meet what a former one left in Redis
 */
record DocumentPlan(
        Pipeline pipeline,
        OrchestrationSpec orchestration,
        AppliedDocument applied,
        Set<String> starts,
        Set<String> holds,
        Map<String, Set<String>> rewritten,
        List<String> warnings) {
    /**
     * Makes the first copy of each rewritten route sweep and mark its stream, as a second copy would. No other route
     * that the document starts inherits that from a one-time copy.
     */
    Pipeline sweepingLeftovers(Pipeline stored) {
        return withDesiredStates(stored, entity -> {
            DesiredState desiredState = starts.contains(entity.id())
                    ? entity.desiredState().withoutOneTimeReplace()
                    : entity.desiredState();
            Set<String> targets = rewritten.getOrDefault(entity.id(), Set.of());
            // Events that are sent without a copy have no leftovers to replace.
            boolean onlyEvents = !desiredState.withCopy()
                    && RoutePart.partsOf(stored, entity).allMatch(RoutePart::appends);
            return targets.isEmpty() || onlyEvents
                    ? desiredState
                    : desiredState.replacingAllBut(RoutePart.partsOf(stored, entity)
                            .map(RoutePart::part)
                            .filter(part -> !targets.contains(part.targetId()))
                            .filter(part -> desiredState.methodFor(part) != DesiredState.WriteMethod.REPLACE));
        });
    }

    /** Returns the pipeline as it will be once the plan's commands have been sent. */
    Pipeline outcome() {
        return withDesiredStates(pipeline, entity -> {
            if (starts.contains(entity.id())) {
                return new Command.Resume().applyTo(entity.desiredState());
            }
            return holds.contains(entity.id())
                    ? new Command.Hold().applyTo(entity.desiredState())
                    : entity.desiredState();
        });
    }

    private static Pipeline withDesiredStates(Pipeline of, Function<Entity, DesiredState> desiredState) {
        return of.withEntities(of.entities().stream()
                .map(entity -> entity.withDesiredState(desiredState.apply(entity)))
                .toList());
    }
}
