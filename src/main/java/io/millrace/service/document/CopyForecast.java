package io.millrace.service.document;

import io.millrace.engine.route.RouteDefinition;
import io.millrace.engine.route.RoutePart;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Predicts which tables a change of a pipeline will have copied. */
final class CopyForecast {
    private CopyForecast() {}

    /** Both pipelines must have the desired states that the user commanded. */
    static List<ApplyResult.Copy> between(Pipeline before, Pipeline after) {
        Map<String, Entity> entities =
                before.entities().stream().collect(Collectors.toMap(Entity::id, entity -> entity));
        Map<String, String> targetNames = TargetNames.names(after);
        List<ApplyResult.Copy> copies = new ArrayList<>();
        for (Entity entity : after.entities()) {
            for (Route route :
                    entity.desiredState().mode() == DesiredState.Mode.NEW ? List.<Route>of() : entity.routes()) {
                reason(before, entities.get(entity.id()), after, entity, route)
                        .map(reason ->
                                entity.desiredState().isActive() ? reason : reason + " The copy waits for its start.")
                        .ifPresent(reason -> copies.add(new ApplyResult.Copy(
                                entity.name(), targetNames.getOrDefault(route.targetId(), ""), reason)));
            }
        }
        return copies;
    }

    private static Optional<String> reason(
            Pipeline before, @Nullable Entity old, Pipeline after, Entity entity, Route route) {
        if (old == null || old.desiredState().mode() == DesiredState.Mode.NEW) {
            return entity.desiredState().withCopy() ? Optional.of("It has never been copied.") : Optional.empty();
        }
        Route oldRoute = old.route(route.targetId()).orElse(null);
        if (oldRoute == null) {
            return Optional.of("The target is new to it.");
        }
        Agent target = after.agent(route.targetId());
        Agent oldTarget = before.agent(route.targetId());
        Map<String, RouteDefinition> routeDefinitions = RoutePart.partsOf(before, old, oldRoute, oldTarget).stream()
                .collect(Collectors.toMap(RoutePart::id, RoutePart::routeDefinition));
        for (RoutePart part : RoutePart.partsOf(after, entity, route, target)) {
            RouteDefinition routeDefinition = routeDefinitions.get(part.id());
            if (routeDefinition == null || part.routeDefinition().outdates(routeDefinition, part.appends())) {
                return Optional.of(routeDefinition == null ? "It has a new output." : "Its mapping changes.");
            }
        }
        if (!address(oldTarget).equals(address(target))) {
            return Optional.of("Its target's address changes; there is no copy if that is the same Redis.");
        }
        return before.source().map(CopyForecast::address).equals(after.source().map(CopyForecast::address))
                ? Optional.empty()
                : Optional.of("The source's address or slot changes; there is no copy if that is the same log.");
    }

    private static List<Object> address(Agent agent) {
        Credentials credentials = agent.credentials();
        return credentials == null
                ? List.of()
                : List.of(
                        credentials.hosts(),
                        credentials.database(),
                        credentials.options().get(Setting.SENTINEL_MASTER),
                        agent.kind()
                                .changedOptions(
                                        credentials.options(), Setting.Role.NAMES_LOG, Setting.Role.FILTERS_LOG));
    }
}
