package io.millrace.service.document;

import io.millrace.engine.route.Assignment;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Intent;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.service.orchestration.Arrangement;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * What applying a document comes to. Nothing of it is stored yet.
 *
 * @param pipeline whose new entities have not been started
 * @param starts like {@code holds}, the ids of the entities that get that command
 * @param rewritten by entity id, the targets of its new routes onto what a former one may have left in Redis
 */
record Proposal(
        Pipeline pipeline,
        Arrangement arrangement,
        Applied applied,
        Set<String> starts,
        Set<String> holds,
        Map<String, Set<String>> rewritten,
        List<String> warnings) {
    /** Their first copies sweep, and tell a stream's readers, as a second one would. */
    Pipeline sweepingLeftovers(Pipeline stored) {
        return withIntents(stored, entity -> {
            Intent intent = entity.intent();
            Set<String> targets = rewritten.getOrDefault(entity.id(), Set.of());
            // Events that are sent without a copy have no leftovers to replace.
            boolean onlyEvents =
                    !intent.withCopy() && Assignment.partsOf(stored, entity).allMatch(Assignment::appends);
            return targets.isEmpty() || onlyEvents
                    ? intent
                    : intent.replacingAllBut(Assignment.partsOf(stored, entity)
                            .map(Assignment::part)
                            .filter(part -> !targets.contains(part.targetId()))
                            .filter(part -> intent.methodFor(part) != Intent.WriteMethod.REPLACE));
        });
    }

    /** Once its commands have been sent. */
    Pipeline outcome() {
        return withIntents(pipeline, entity -> {
            if (starts.contains(entity.id())) {
                return resume(entity.intent());
            }
            return holds.contains(entity.id()) ? entity.intent().stop() : entity.intent();
        });
    }

    /** Unlike {@link Intent#start}, it keeps the way in which the entity was to be copied. */
    static Intent resume(Intent intent) {
        return intent.inMode(Intent.Mode.RUN);
    }

    private static Pipeline withIntents(Pipeline of, Function<Entity, Intent> intent) {
        return of.withEntities(of.entities().stream()
                .map(entity -> entity.withIntent(intent.apply(entity)))
                .toList());
    }
}
