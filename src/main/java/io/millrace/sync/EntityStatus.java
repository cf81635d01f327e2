package io.millrace.sync;

import io.millrace.pipeline.Entity;
import java.util.List;

/** @param routes one for each of the entity's targets */
public record EntityStatus(Entity entity, List<RouteStatus> routes) {
    /** The route that speaks for the entity. */
    public RouteStatus worst() {
        return routes.stream().max(RouteStatus.WORST_LAST).orElseThrow();
    }
}
