package io.millrace.ui.running;

import static java.util.stream.Collectors.joining;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.status.WrittenKeys;
import io.millrace.service.inspect.RouteKeys;
import java.util.List;
import java.util.function.Predicate;

/**
 * The content of the dialog that confirms a command. The confirmed command is for exactly these entities, whatever has
 * changed meanwhile.
 *
 * @param ids the entities' ids, separated by commas
 * @param subject the entity's name, or how many there are
 * @param outputs the mirrored keys of outputs, which even a merging copy sweeps
 */
public record Confirmation(
        String pipelineId,
        String ids,
        String subject,
        boolean fromFile,
        Some names,
        Some mirrored,
        Some outputs,
        Some streams,
        Some appended,
        Some invalidated) {
    private static final int SHOWN = 6;

    static Confirmation of(Pipeline pipeline, List<Entity> entities, boolean fromFile) {
        List<WrittenKeys> keys = keys(pipeline, entities, route -> true);
        return new Confirmation(
                pipeline.id(),
                entities.stream().map(Entity::id).collect(joining(",")),
                subject(entities),
                fromFile,
                Some.of(
                        entities.size() == 1
                                ? List.of()
                                : entities.stream().map(Entity::name).toList()),
                patterns(keys, WrittenKeys.Kind.MIRRORED),
                patterns(keys(pipeline, entities, route -> !route.outputs().isEmpty()), WrittenKeys.Kind.MIRRORED),
                patterns(keys, WrittenKeys.Kind.STREAM),
                patterns(keys, WrittenKeys.Kind.APPENDED),
                patterns(keys, WrittenKeys.Kind.INVALIDATED));
    }

    static String subject(List<Entity> entities) {
        return entities.size() == 1 ? entities.get(0).name() : NumberFormats.entities(entities.size());
    }

    private static List<WrittenKeys> keys(Pipeline pipeline, List<Entity> entities, Predicate<Route> wanted) {
        return entities.stream()
                .flatMap(entity -> entity.routes().stream()
                        .filter(wanted)
                        .flatMap(route -> RouteKeys.patterns(pipeline, entity, route).stream()))
                .distinct()
                .toList();
    }

    private static Some patterns(List<WrittenKeys> keys, WrittenKeys.Kind kind) {
        return Some.of(keys.stream()
                .filter(each -> each.kind() == kind)
                .map(WrittenKeys::pattern)
                .toList());
    }

    /** The first few of a list. */
    public record Some(List<String> first, int more) {
        static Some of(List<String> all) {
            return new Some(all.stream().limit(SHOWN).toList(), Math.max(0, all.size() - SHOWN));
        }

        public boolean any() {
            return !first.isEmpty();
        }
    }
}
