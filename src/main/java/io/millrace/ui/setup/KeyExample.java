package io.millrace.ui.setup;

import io.millrace.model.change.Column;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.redis.Destination;
import io.millrace.redis.format.KeyPattern;
import java.util.List;
import java.util.stream.Collectors;

/** Shows a route's keys with the names of columns where their values will stand, which needs no row. */
final class KeyExample {
    private KeyExample() {}

    static List<String> of(Pipeline pipeline, Entity entity, Route route) {
        return of(
                Destination.of(entity, route, pipeline.agent(route.targetId()), pipeline.variables()),
                route.mapping().keys().stream().map(Column::name).toList(),
                route.outputs());
    }

    static List<String> of(Destination destination, List<String> keyColumns, List<Output> outputs) {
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
