package io.millrace.service.validation;

import io.millrace.engine.route.RetiredExclusions;
import io.millrace.engine.route.RoutePart;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.redis.Destination;
import io.millrace.redis.Target;
import io.millrace.redis.rules.LayoutRules;
import io.millrace.source.Catalog;
import io.millrace.source.Source;
import io.millrace.transform.ColumnMapper;
import io.millrace.transform.Transforms;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.stereotype.Component;

/** Validates entities against the source that they will read and the targets that they will write. */
@Component
public final class EntityValidator {
    /**
     * These failures of a Redis say nothing about an entity, so they do not block saving. Delivery reports them later.
     */
    private static final Set<Problem.Code> REDIS_UNAVAILABLE = Set.of(
            Problem.Code.UNKNOWN_HOST,
            Problem.Code.UNREACHABLE,
            Problem.Code.AUTHENTICATION,
            Problem.Code.TLS,
            Problem.Code.TARGET_FULL,
            Problem.Code.TARGET_ERROR);

    private final ProbeConnections connections;
    private final Transforms transforms;
    private final RetiredExclusions retiredExclusions;

    EntityValidator(ProbeConnections connections, Transforms transforms, RetiredExclusions retiredExclusions) {
        this.retiredExclusions = retiredExclusions;
        this.transforms = transforms;
        this.connections = connections;
    }

    public EntityPlan plan(Pipeline pipeline, List<EntityDraft> drafts) {
        return plan(pipeline, drafts, Set.of());
    }

    /** @param known tables that patterns pass over */
    public EntityPlan plan(Pipeline pipeline, List<EntityDraft> drafts, Set<TableName> known) {
        if (drafts.isEmpty()) {
            return new EntityPlan(pipeline, List.of(), List.of(), List.of(), Map.of());
        }
        EntityPlan plan;
        try (Source source = connections.sourceOf(pipeline)) {
            plan = new EntityMerge(pipeline, drafts, known, source.catalog(), transforms, retiredExclusions).merge();
        }
        pipeline.targets().forEach(target -> validateOnTarget(pipeline, target, plan.entities()));
        return plan;
    }

    /**
     * Validates an agent's entities under its new settings. The source is queried only if an entity now needs old rows.
     */
    public void revalidate(Pipeline pipeline, Agent before, Agent after) {
        List<Entity> gainBeforeImage = new ArrayList<>();
        for (Entity entity : pipeline.entities()) {
            entity.route(after.id()).ifPresent(route -> {
                checkLayout(pipeline, entity, route, after);
                if (!entity.snapshotOnly() && hasBeforeImage(route, after) && !hasBeforeImage(route, before)) {
                    gainBeforeImage.add(entity);
                }
            });
        }
        if (!gainBeforeImage.isEmpty()) {
            checkOldRows(pipeline, after, gainBeforeImage);
        }
        validateOnTarget(pipeline, after, pipeline.entities());
    }

    /** Validates the entities under the pipeline's new variables. */
    public void revalidate(Pipeline pipeline) {
        for (Agent target : pipeline.targets()) {
            revalidate(pipeline, target, target);
        }
    }

    public static List<Destination> destinations(Pipeline pipeline, List<Entity> entities, Agent target) {
        return entities.stream()
                .flatMap(entity -> entity.route(target.id()).stream()
                        .flatMap(route -> parts(pipeline, entity, route, target).stream()))
                .toList();
    }

    public static List<Destination> parts(Pipeline pipeline, Entity entity, Route route, Agent target) {
        return RoutePart.partsOf(pipeline, entity, route, target).stream()
                .map(RoutePart::destination)
                .toList();
    }

    private static void checkLayout(Pipeline pipeline, Entity entity, Route route, Agent target) {
        RowShape shape = ColumnMapper.savedShape(entity, route);
        parts(pipeline, entity, route, target).forEach(part -> LayoutRules.check(part, shape));
    }

    private void checkOldRows(Pipeline pipeline, Agent target, List<Entity> entities) {
        try (Source source = connections.sourceOf(pipeline)) {
            Catalog catalog = source.catalog();
            Map<TableName, Table> tables =
                    catalog.describe(entities.stream().map(Entity::table).toList());
            for (Entity entity : entities) {
                Table table = tables.get(entity.table());
                if (table != null) {
                    Route route = entity.route(target.id()).orElseThrow();
                    new TableRules(catalog, table)
                            .checkLogsOldRows(new ColumnMapper(route.mapping(), table.schema()).usedColumns());
                }
            }
        }
    }

    private void validateOnTarget(Pipeline pipeline, Agent agent, List<Entity> entities) {
        List<Destination> destinations = destinations(pipeline, entities, agent);
        if (destinations.isEmpty()) {
            return;
        }
        try (Target target = connections.target(pipeline.id(), agent)) {
            target.validate(destinations);
        } catch (ProblemException failure) {
            if (!REDIS_UNAVAILABLE.contains(failure.problem().code())) {
                throw failure;
            }
        }
    }

    private static boolean hasBeforeImage(Route route, Agent target) {
        return route.settings().over(target).get(Setting.INCLUDE_BEFORE_IMAGE);
    }
}
