package io.millrace.engine.delivery;

import io.millrace.engine.route.Assignment;
import io.millrace.engine.worker.PipelineParts;
import io.millrace.model.change.TableName;
import io.millrace.redis.Destination;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The routes of one target. The delivery thread changes them; any thread may look one up. */
final class Routes {
    private final PipelineParts parts;
    private volatile Map<String, RouteRun> byEntity = Map.of();
    private Map<TableName, List<RouteRun>> byTable = Map.of();

    Routes(PipelineParts parts) {
        this.parts = parts;
    }

    /** Returns the routes that are gone. */
    Collection<RouteRun> assign(List<Assignment> assignments) {
        Map<String, RouteRun> gone = new HashMap<>(byEntity);
        Map<String, RouteRun> next = new LinkedHashMap<>();
        byTable = new HashMap<>();
        for (Assignment assignment : assignments) {
            RouteRun route = gone.remove(assignment.id());
            if (route == null) {
                route = new RouteRun(assignment, parts);
            } else if (!route.assignment().equals(assignment)) {
                route.assign(assignment);
            }
            next.put(route.id(), route);
            for (TableName read : assignment.tables()) {
                byTable.computeIfAbsent(read, table -> new ArrayList<>()).add(route);
            }
        }
        byEntity = next;
        return gone.values();
    }

    Collection<RouteRun> all() {
        return byEntity.values();
    }

    @Nullable
    RouteRun find(String entityId) {
        return byEntity.get(entityId);
    }

    List<RouteRun> of(TableName table) {
        return byTable.getOrDefault(table, List.of());
    }

    List<Destination> destinations() {
        return all().stream().map(route -> route.assignment().destination()).toList();
    }
}
