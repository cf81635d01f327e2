package io.millrace.engine;

import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Route;
import io.millrace.model.status.PipelineStatus;
import io.millrace.model.status.RouteStatus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A pipeline's status as its owner stores it for the other replicas. It is stored as JSON, so renaming a component here
 * or in a record that it contains changes the stored format.
 */
record PublishedStatus(Map<String, OfEntity> entities, long journalBytes, long retainedBytes) {
    static final int FORMAT = 1;
    static final PublishedStatus NONE = new PublishedStatus(Map.of(), 0, 0);

    /**
     * @param request the request counter of the desired state that the status describes; -1 if the entity had never
     *     been started
     */
    record OfEntity(long request, List<RouteStatus> routes) {}

    static PublishedStatus of(PipelineStatus status) {
        Map<String, OfEntity> entities = new HashMap<>();
        status.entities()
                .forEach(each -> entities.put(each.entity().id(), new OfEntity(request(each.entity()), each.routes())));
        return new PublishedStatus(entities, status.journalBytes(), status.retainedBytes());
    }

    /**
     * Returns a route's status. After a command that the owner has not seen yet, a start shows as a copy that is due,
     * and a hold shows as not yet reached.
     */
    RouteStatus status(Entity entity, Route route) {
        return Stream.ofNullable(entities.get(entity.id()))
                .filter(published -> published.request() == request(entity)
                        || !entity.desiredState().isActive())
                .flatMap(published -> published.routes().stream())
                .filter(status -> status.targetId().equals(route.targetId()))
                .findFirst()
                .orElseGet(() -> RouteStatuses.idle(entity, route, null));
    }

    private static long request(Entity entity) {
        return entity.desiredState().mode() == DesiredState.Mode.NEW
                ? -1
                : entity.desiredState().request();
    }
}
