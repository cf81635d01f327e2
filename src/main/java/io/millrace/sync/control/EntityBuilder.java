package io.millrace.sync.control;

import io.millrace.change.RowShape;
import io.millrace.change.TableName;
import io.millrace.change.TableSchema;
import io.millrace.pipeline.Agent;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Intent;
import io.millrace.pipeline.Mapping;
import io.millrace.pipeline.Naming;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.Refusal;
import io.millrace.pipeline.Route;
import io.millrace.pipeline.Setting;
import io.millrace.source.Table;
import io.millrace.sync.control.EntityDraft.KeyDraft;
import io.millrace.sync.control.EntityDraft.RouteDraft;
import io.millrace.target.Destination;
import io.millrace.target.LayoutRules;
import io.millrace.transform.ColumnMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes one entity of a draft and its table, or refuses. */
final class EntityBuilder {
    private final Pipeline pipeline;
    private final EntityDraft draft;
    private final Table table;
    private final TableRules rules;
    private final @Nullable Entity existing;

    /** @param existing the entity that the draft updates */
    EntityBuilder(Pipeline pipeline, EntityDraft draft, Table table, TableRules rules, @Nullable Entity existing) {
        this.pipeline = pipeline;
        this.draft = draft;
        this.table = table;
        this.rules = rules;
        this.existing = existing;
    }

    /** Refuses what is wrong with a draft whatever its table. */
    static void checkTargets(Pipeline pipeline, EntityDraft draft) {
        List<Agent> all = new ArrayList<>();
        for (RouteDraft route : draft.routes()) {
            List<Agent> targets = targets(pipeline, route);
            targets.forEach(Connections::credentials);
            SettingsCheck.check(
                    route.settings(),
                    Setting.Place.ENTITY,
                    targets.stream().map(Agent::kind).toList());
            all.addAll(targets);
        }
        if (all.isEmpty() || all.stream().distinct().count() < all.size()) {
            throw Refusal.invalid(
                    "The entity for " + draft.table().name() + " names "
                            + (all.isEmpty() ? "no target." : "a target twice."),
                    "Name each of its targets once.");
        }
    }

    Entity build(String id, String name) {
        List<Route> routes = new ArrayList<>();
        for (RouteDraft route : draft.routes()) {
            for (Agent target : targets(pipeline, route)) {
                routes.add(new Route(
                        target.id(),
                        naming(route.key()),
                        keptMapping(route, target).orElseGet(() -> newMapping(route.columns())),
                        route.allowedOperations(),
                        SettingsCheck.takenBy(target.kind(), Setting.Place.ENTITY, route.settings())));
            }
        }
        boolean snapshotOnly = draft.snapshotOnly()
                || routes.stream()
                        .anyMatch(route -> rules.canOnlyBeCopied(route.mapping().keys()));
        Entity entity = new Entity(
                id,
                name,
                table.schema().name(),
                snapshotOnly,
                routes,
                existing == null ? Intent.NEW : existing.intent(),
                savedColumns());
        routes.forEach(route -> check(entity, route));
        return entity;
    }

    private void check(Entity entity, Route route) {
        ColumnMapper mapper = new ColumnMapper(route.mapping(), table.schema());
        RowShape shape = mapper.shape();
        Destination destination = Destination.of(entity, route, pipeline.agent(route.targetId()));
        LayoutRules.check(destination, shape);
        rules.checkReadable(mapper.usedColumns());
        if (!entity.snapshotOnly()) {
            rules.checkFollowable(
                    shape.keys().stream().map(RowShape.Field::column).toList());
            if (destination.settings().get(Setting.INCLUDE_BEFORE_IMAGE)) {
                rules.checkLogsOldRows(shape);
            }
        }
    }

    /**
     * An entity that is sent back as it was shown must not be copied again. And a pattern that is silent on columns must
     * not let into Redis what one of its entities was told to exclude.
     */
    private Optional<Mapping> keptMapping(RouteDraft route, Agent target) {
        Entity before = existing;
        if (before == null || !before.table().equals(table.schema().name())) {
            return Optional.empty();
        }
        Optional<Route> sameTarget = before.route(target.id());
        if (draft.table().pattern() && route.columns().equals(ColumnChoice.DEFAULT)) {
            return Optional.of(sameTarget.orElse(before.routes().get(0)).mapping());
        }
        return sameTarget
                .filter(old -> draft.form() == EntityDraft.Form.LONG
                        && ColumnChoice.spelledOut(before, old).equals(route.columns()))
                .map(Route::mapping);
    }

    private Mapping newMapping(ColumnChoice columns) {
        TableSchema schema = table.schema();
        return (draft.table().pattern() ? columns.narrowedTo(schema) : columns).applyTo(schema, rules.defaultKey());
    }

    private Naming naming(KeyDraft key) {
        TableName name = table.schema().name();
        return new Naming(
                Names.bounded("scope", Objects.requireNonNullElse(key.scope(), name.schema())),
                Names.bounded("collection", Objects.requireNonNullElse(key.collection(), name.name())),
                Names.bounded("keyMapping.prefix", key.prefix()),
                Names.bounded("keyMapping.suffix", key.suffix()),
                Names.bounded("keyMapping.separator", key.separator()));
    }

    private List<Entity.SavedColumn> savedColumns() {
        return IntStream.range(0, table.details().size())
                .mapToObj(index -> new Entity.SavedColumn(
                        table.schema().columns().get(index),
                        table.details().get(index).nullable()))
                .toList();
    }

    static List<Agent> targets(Pipeline pipeline, RouteDraft route) {
        if (pipeline.targets().isEmpty()) {
            throw Refusal.conflict(
                    "The pipeline has no target.", "Add a redis or redis-streams agent, and send its credentials.");
        }
        return route.targets().isEmpty()
                ? pipeline.targets()
                : route.targets().stream().map(name -> target(pipeline, name)).toList();
    }

    private static Agent target(Pipeline pipeline, String name) {
        List<Predicate<Agent>> meanings = List.of(
                agent -> agent.id().equals(name),
                agent -> !name.isEmpty() && agent.userTag().equals(name),
                agent -> agent.kind().tag().equals(name));
        for (Predicate<Agent> meaning : meanings) {
            List<Agent> found = pipeline.targets().stream().filter(meaning).toList();
            if (found.size() == 1) {
                return found.get(0);
            }
            if (found.size() > 1) {
                throw Refusal.conflict(found.size() + " targets go by " + Refusal.quote(name) + ".", useOneOf(found));
            }
        }
        throw Refusal.invalid("The pipeline has no target " + Refusal.quote(name) + ".", useOneOf(pipeline.targets()));
    }

    private static String useOneOf(List<Agent> targets) {
        return "Use one of these ids: "
                + String.join(
                        ", ",
                        targets.stream()
                                .map(agent -> agent.id() + " ("
                                        + (agent.userTag().isEmpty()
                                                ? agent.kind().tag()
                                                : agent.userTag()) + ")")
                                .toList())
                + ".";
    }
}
