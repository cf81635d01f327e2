package io.millrace.sync;

import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.Route;
import io.millrace.sync.route.RouteStatus;
import java.util.List;
import java.util.function.BiFunction;

/** @param routes one for each of the entity's targets */
public record EntityStatus(Entity entity, List<RouteStatus> routes) {
    static List<EntityStatus> of(Pipeline pipeline, BiFunction<Entity, Route, RouteStatus> status) {
        return pipeline.entities().stream()
                .map(entity -> new EntityStatus(
                        entity,
                        entity.routes().stream()
                                .map(route -> status.apply(entity, route))
                                .toList()))
                .toList();
    }

    /** The route that speaks for the entity. */
    public RouteStatus worst() {
        return routes.stream().max(RouteStatus.WORST_LAST).orElseThrow();
    }
}
