package io.millrace.document;

import io.millrace.orchestration.Arrangement;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Intent;
import io.millrace.pipeline.Pipeline;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * What applying a document comes to. Nothing of it is stored yet.
 *
 * @param pipeline whose new entities have not been started
 * @param starts like {@code holds}, the ids of the entities that get that command
 * @param rewritten the ids of the entities with a new route onto what a former one may have left in Redis
 */
record Proposal(
        Pipeline pipeline,
        Arrangement arrangement,
        Applied applied,
        Set<String> starts,
        Set<String> holds,
        Set<String> rewritten,
        List<String> warnings) {
    /** Their first copies sweep, and tell a stream's readers, as a second one would. */
    Pipeline sweepingLeftovers(Pipeline stored) {
        return withIntents(stored, entity -> {
            Intent intent = entity.intent();
            return rewritten.contains(entity.id())
                    ? new Intent(intent.mode(), intent.request(), true, Intent.WriteMethod.REPLACE)
                    : intent;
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
        return new Intent(Intent.Mode.RUN, intent.request(), intent.withCopy(), intent.writeMethod());
    }

    private static Pipeline withIntents(Pipeline of, Function<Entity, Intent> intent) {
        return of.withEntities(of.entities().stream()
                .map(entity -> entity.withIntent(intent.apply(entity)))
                .toList());
    }
}
