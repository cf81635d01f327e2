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
 * The routes that can go on where another tool left the log, until Redis has their positions. They were there before
 * Millrace first read that log, so the journal carries their tables from its beginning.
 */
public record InheritedSlot(@JsonProperty("heirs") List<RouteStart> starts) {
    public static final InheritedSlot NONE = new InheritedSlot(List.of());

    /** A route that is an heir already keeps its position: the log may have been confirmed past it since. */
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
     * Where an heir begins without a copy, unless it was told to skip to now. Under another mapping the journal may lack its
     * columns; it then begins before the journal does, which shows as lost history.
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

    /** No heir has anything after this position. */
    public Optional<Position> floor() {
        return starts.stream().map(RouteStart::from).reduce(Position::earlier);
    }

    public record RouteStart(
            RoutePart.Key route, @JsonProperty("recipe") RouteDefinition routeDefinition, Position from) {}
}
