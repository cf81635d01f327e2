package io.millrace.service.inspect;

import io.millrace.engine.route.RoutePart;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.status.WrittenKeys;
import java.util.List;

/** Describes the Redis keys that a route writes, from its configuration alone. */
public final class RouteKeys {
    private RouteKeys() {}

    public static List<WrittenKeys> patterns(Pipeline pipeline, Entity entity, Route route) {
        return RoutePart.partsOf(pipeline, entity, route, pipeline.agent(route.targetId())).stream()
                .flatMap(part -> part.destination().writtenKeys())
                .distinct()
                .toList();
    }
}
