package io.millrace.service.inspect;

import io.millrace.engine.route.RoutePart;
import io.millrace.model.change.Column;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.status.WrittenKeys;
import io.millrace.redis.Destination;
import io.millrace.redis.format.KeyPattern;
import java.util.List;
import java.util.stream.Collectors;

/** Describes the Redis keys that a route writes, from its configuration alone. */
public final class RouteKeys {
    private RouteKeys() {}

    public static List<WrittenKeys> patterns(Pipeline pipeline, Entity entity, Route route) {
        return RoutePart.partsOf(pipeline, entity, route, pipeline.agent(route.targetId())).stream()
                .flatMap(part -> part.destination().writtenKeys())
                .distinct()
                .toList();
    }

    /** Returns the route's keys with the names of its key columns where their values will stand. */
    public static List<String> examples(Pipeline pipeline, Entity entity, Route route) {
        return examples(
                Destination.of(entity, route, pipeline.agent(route.targetId()), pipeline.variables()),
                route.mapping().keys().stream().map(Column::name).toList(),
                route.outputs());
    }

    /** Returns the same for a route that is still being edited, and may not be valid. */
    public static List<String> examples(
            String entityName,
            Agent target,
            KeyNaming naming,
            Settings settings,
            List<String> keyColumns,
            List<Output> outputs) {
        return examples(
                new Destination("", entityName, target.kind(), naming, settings.over(target)), keyColumns, outputs);
    }

    private static List<String> examples(Destination destination, List<String> keyColumns, List<Output> outputs) {
        if (destination.isStream()) {
            return List.of(destination.streamKey());
        }
        if (!outputs.isEmpty()) {
            return outputs.stream()
                    .map(Output::key)
                    .filter(key -> !key.isEmpty())
                    .distinct()
                    .toList();
        }
        KeyPattern keys = KeyPattern.of(destination.naming(), List.of(), Setting.BinaryEncoding.HEX);
        return List.of(keyColumns.stream()
                .map(column -> "{" + column + "}")
                .collect(Collectors.joining(keys.separator(), keys.head(), keys.tail())));
    }
}
