package io.millrace.model.status;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** @param routes one for each of the entity's targets */
public record EntityStatus(Entity entity, List<RouteStatus> routes) {
    public static List<EntityStatus> of(Pipeline pipeline, BiFunction<Entity, Route, RouteStatus> status) {
        return pipeline.entities().stream()
                .map(entity -> new EntityStatus(
                        entity,
                        entity.routes().stream()
                                .map(route -> status.apply(entity, route))
                                .toList()))
                .toList();
    }

    /** Of the target with the oldest copy. Null unless every target has a finished one. */
    public @Nullable Long copiedAtMillis() {
        return routes.stream().anyMatch(route -> route.copiedAtMillis() == null)
                ? null
                : routes.stream()
                        .flatMap(route -> Stream.ofNullable(route.copiedAtMillis()))
                        .min(Comparator.naturalOrder())
                        .orElse(null);
    }

    public RouteStatus.Freshness freshness() {
        return routes.stream()
                .map(RouteStatus::freshness)
                .reduce(RouteStatus.Freshness::and)
                .orElseThrow();
    }

    /** Null unless the entity is on hold. */
    public RouteStatus.@Nullable HoldReason holdReason() {
        return worst().holdReason(entity.desiredState());
    }

    /** The route that speaks for the entity. */
    public RouteStatus worst() {
        return routes.stream().max(RouteStatus.WORST_LAST).orElseThrow();
    }
}
