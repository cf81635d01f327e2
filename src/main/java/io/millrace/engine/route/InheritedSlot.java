package io.millrace.engine.route;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.model.change.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The stored start positions of the routes that can resume where another tool left the replication slot. A route stays
 * listed until Redis has a position for it. These routes existed before Millrace first read the slot, so the journal
 * carries their tables from its beginning.
 */
public record InheritedSlot(@JsonProperty("heirs") List<RouteStart> starts) {
    public static final InheritedSlot NONE = new InheritedSlot(List.of());

    /**
     * Adds the routes with the given start position. A route that is already listed keeps its position, because the
     * slot may have been confirmed past it since.
     */
    public InheritedSlot with(Map<RoutePart.Key, RouteDefinition> routes, Position from) {
        Set<RoutePart.Key> known = starts.stream().map(RouteStart::route).collect(Collectors.toSet());
        List<RouteStart> all = new ArrayList<>(starts);
        routes.forEach((route, routeDefinition) -> {
            if (!known.contains(route)) {
                all.add(new RouteStart(route, routeDefinition, from));
            }
        });
        return new InheritedSlot(List.copyOf(all));
    }

    public InheritedSlot only(Predicate<RoutePart.Key> waiting) {
        return new InheritedSlot(
                starts.stream().filter(start -> waiting.test(start.route())).toList());
    }

    /**
     * Returns where a listed route begins without a copy, unless it was told to skip to now. If its mapping has
     * changed, the journal may lack its columns; the route then begins before the journal does, which shows as lost
     * history.
     */
    public Optional<Position> startOf(RoutePart routePart) {
        return starts.stream()
                .filter(start ->
                        routePart.desiredState().request() == 0 && start.route().equals(routePart.key()))
                .map(start -> start.routeDefinition().equals(routePart.routeDefinition())
                        ? start.from()
                        : new Position(start.from().history(), 0, 0))
                .findFirst();
    }

    /** Returns the earliest start position. The source must keep its log from there on. */
    public Optional<Position> earliestStart() {
        return starts.stream().map(RouteStart::from).reduce(Position::earlier);
    }

    public record RouteStart(
            RoutePart.Key route, @JsonProperty("recipe") RouteDefinition routeDefinition, Position from) {}
}
