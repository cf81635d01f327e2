package io.millrace.engine.delivery;

import io.millrace.engine.coverage.CapturePlan;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.TableName;
import io.millrace.redis.Destination;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The routes of one target, by part id and by table. Only the delivery thread changes them; any thread may look one up
 * by its id.
 */
final class RunningRoutes {
    private final PipelineContext context;
    private volatile Map<String, RunningRoute> byPart = Map.of();
    private Map<TableName, List<RunningRoute>> byTable = Map.of();
    private @Nullable CapturePlan plan;

    RunningRoutes(PipelineContext context) {
        this.context = context;
    }

    /** Replaces the set of routes, and returns those that were removed. */
    Collection<RunningRoute> assign(Assignment assignment) {
        plan = assignment.plan();
        Map<String, RunningRoute> gone = new HashMap<>(byPart);
        Map<String, RunningRoute> next = new LinkedHashMap<>();
        byTable = new HashMap<>();
        for (RoutePart routePart : assignment.routeParts()) {
            RunningRoute route = gone.remove(routePart.id());
            if (route == null) {
                route = new RunningRoute(routePart, context);
            } else if (!route.routePart().equals(routePart)) {
                route.assign(routePart);
            }
            next.put(route.id(), route);
            for (TableName read : routePart.tables()) {
                byTable.computeIfAbsent(read, table -> new ArrayList<>()).add(route);
            }
        }
        byPart = next;
        return gone.values();
    }

    /**
     * Returns whether capture may already follow newer mappings than these routes have. Its changes may then lack a
     * column that an old mapping reads, which that mapping would take for one from before the column was added.
     */
    @SuppressWarnings("ReferenceEquality") // A new plan is a new instance.
    boolean areOutdated() {
        return plan != context.coverage().wanted();
    }

    Collection<RunningRoute> all() {
        return byPart.values();
    }

    /** Returns the routes that the stored pipeline no longer has, which are all of them if it was deleted itself. */
    List<RunningRoute> deleted() {
        Set<RoutePart.Key> stored = context.store().find(context.pipelineId()).stream()
                .flatMap(RoutePart::partsOf)
                .map(RoutePart::key)
                .collect(Collectors.toSet());
        return all().stream()
                .filter(route -> !stored.contains(route.routePart().key()))
                .toList();
    }

    @Nullable
    RunningRoute find(String partId) {
        return byPart.get(partId);
    }

    List<RunningRoute> of(TableName table) {
        return byTable.getOrDefault(table, List.of());
    }

    List<Destination> destinations() {
        return all().stream().map(route -> route.routePart().destination()).toList();
    }

    /** A target's route parts, with the capture plan that was made for them. */
    record Assignment(List<RoutePart> routeParts, CapturePlan plan) {}
}
