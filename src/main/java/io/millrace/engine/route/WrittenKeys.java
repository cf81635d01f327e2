package io.millrace.engine.route;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.redis.Destination;
import io.millrace.redis.format.KeyPattern;
import java.util.List;
import java.util.stream.Stream;

/** Where in Redis a route writes: a stream's key, an output's template, or the default hashes' keys with a star. */
public record WrittenKeys(String pattern, Kind kind) {
    public enum Kind {
        MIRRORED,
        STREAM,
        APPENDED,
        INVALIDATED
    }

    public static List<WrittenKeys> of(Pipeline pipeline, Entity entity, Route route) {
        return RoutePart.partsOf(pipeline, entity, route, pipeline.agent(route.targetId())).stream()
                .map(RoutePart::destination)
                .flatMap(WrittenKeys::of)
                .distinct()
                .toList();
    }

    static Stream<WrittenKeys> of(Destination part) {
        if (part.isStream()) {
            return Stream.of(new WrittenKeys(part.streamKey(), Kind.STREAM));
        }
        if (part.outputs().isEmpty()) {
            KeyPattern keys =
                    KeyPattern.of(part.naming(), List.of(), part.settings().get(Setting.BINARY_ENCODING));
            return Stream.of(new WrittenKeys(keys.head() + "*" + keys.tail(), Kind.MIRRORED));
        }
        Kind kind = switch (part.role()) {
            case MIRROR -> Kind.MIRRORED;
            case APPEND -> Kind.APPENDED;
            case INVALIDATE -> Kind.INVALIDATED;
        };
        return part.outputs().stream().map(output -> new WrittenKeys(output.key(), kind));
    }
}
