package io.millrace.service.validation;

import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.ColumnTrace;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.SettingsCheck;
import io.millrace.model.problem.Refusal;
import io.millrace.service.validation.EntityDraft.KeyDraft;
import io.millrace.service.validation.EntityDraft.RouteDraft;
import io.millrace.source.Catalog;
import io.millrace.source.DocumentCatalog;
import io.millrace.transform.Transforms;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes one entity of a draft and its table, or refuses. */
final class EntityBuilder {
    private final Pipeline pipeline;
    private final EntityDraft draft;
    private final Table table;
    private final Catalog catalog;
    private final Transforms transforms;
    private final TableRules rules;
    private final @Nullable Entity existing;
    private final List<ColumnTrace> formerTraces;

    /**
     * @param existing the entity that the draft updates
     * @param formerTraces of other and earlier mappings of the table
     */
    EntityBuilder(
            Pipeline pipeline,
            EntityDraft draft,
            Table table,
            Catalog catalog,
            Transforms transforms,
            @Nullable Entity existing,
            List<ColumnTrace> formerTraces) {
        this.formerTraces = formerTraces;
        this.pipeline = pipeline;
        this.draft = draft;
        this.table = table;
        this.catalog = catalog;
        this.transforms = transforms;
        this.rules = new TableRules(table, columns -> catalog.howToLogOldValues(table, columns));
        this.existing = existing;
    }

    /** Refuses what is wrong with a draft whatever its table. */
    static void checkTargets(Pipeline pipeline, EntityDraft draft) {
        List<Agent> all = new ArrayList<>();
        for (RouteDraft route : draft.routes()) {
            List<Agent> targets = targets(pipeline, route);
            targets.forEach(ProbeConnections::credentials);
            SettingsCheck.check(
                    route.settings(),
                    Setting.Place.ENTITY,
                    targets.stream().map(Agent::kind).toList());
            if (!route.shaping().outputs().isEmpty() && targets.stream().noneMatch(EntityBuilder::takesOutputs)) {
                throw Refusal.invalid(
                        "'outputs' are for a redis target, and a redis-streams target writes a stream.",
                        "Send the entity to a redis target, or leave 'outputs' out.");
            }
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
                routes.add(route(route, target));
            }
        }
        boolean snapshotOnly = draft.snapshotOnly()
                || routes.stream()
                        .anyMatch(route -> rules.canOnlyBeCopied(route.mapping().keys()));
        Entity entity = new Entity(
                id,
                existing == null ? Names.bounded("entityId", draft.id()) : existing.alias(),
                name,
                table.schema().name(),
                snapshotOnly,
                routes,
                existing == null ? DesiredState.NEW : existing.desiredState(),
                savedColumns());
        routes.forEach(route -> new RouteValidator(table, rules).check(pipeline, entity, route));
        if (catalog instanceof DocumentCatalog documents) {
            routes.forEach(new CollectionRules(documents, pipeline, entity, existing)::check);
        }
        return entity;
    }

    /** A pattern that is silent on columns or shaping must not let into Redis what one of its entities keeps out. */
    private Route route(RouteDraft route, Agent target) {
        Optional<Route> inherited =
                draft.table().pattern() && !draft.form().isWhole() ? savedRoute(target) : Optional.empty();
        Shaping shaping = inherited
                .filter(saved -> route.shaping().equals(Shaping.NONE))
                .map(Shaping::of)
                .orElse(route.shaping());
        Mapping columns = inherited
                .filter(saved -> route.columns().equals(ColumnChoice.DEFAULT))
                .or(() -> sentBackUnchanged(route, target))
                .map(Route::mapping)
                .orElseGet(() -> newMapping(route.columns(), savedRoute(target)));
        List<Embed> savedEmbeds =
                savedRoute(target).map(saved -> saved.mapping().embeds()).orElse(List.of());
        Mapping mapping = withExpressions(columns, shaping, savedRoute(target))
                .withEmbeds(new EmbedValidator(
                                catalog, draft.snapshotOnly() || rules.canOnlyBeCopied(columns.keys()), savedEmbeds)
                        .admit(table, shaping.embeds()));
        return new Route(
                target.id(),
                naming(route.key()),
                mapping,
                route.allowedOperations(),
                SettingsCheck.takenBy(target.kind(), Setting.Place.ENTITY, route.settings()),
                takesOutputs(target) ? shaping.outputs() : List.of());
    }

    /** The route that is being replaced or, for a new target, one of the entity's others. */
    private Optional<Route> savedRoute(Agent target) {
        return Optional.ofNullable(existing)
                .filter(before -> before.table().equals(table.schema().name()))
                .map(before -> before.route(target.id()).orElse(before.routes().get(0)));
    }

    /** An entity that is sent back as it was shown must not be copied again. */
    private Optional<Route> sentBackUnchanged(RouteDraft route, Agent target) {
        return savedRoute(target)
                .filter(saved -> draft.form() == EntityDraft.Form.LONG
                        && saved.targetId().equals(target.id())
                        && ColumnChoice.spelledOut(Objects.requireNonNull(existing), saved)
                                .equals(route.columns()));
    }

    /** Expressions that stay as they were keep their columns, which may have other names by now. */
    private Mapping withExpressions(Mapping columns, Shaping shaping, Optional<Route> saved) {
        shaping.computed().keySet().forEach(name -> Names.checked("computed", name));
        return saved.filter(route -> route.mapping().tableId() == columns.tableId()
                        && Shaping.of(route).hasExpressionsOf(shaping))
                .map(route -> columns.withExpressions(
                        route.mapping().filter(), route.mapping().computed()))
                .filter(kept -> transforms.fits(kept, table.schema()))
                .orElseGet(() -> transforms.admit(columns, table.schema(), shaping.where(), shaping.computed()));
    }

    private static boolean takesOutputs(Agent target) {
        return target.kind() == AgentKind.REDIS;
    }

    private Mapping newMapping(ColumnChoice given, Optional<Route> saved) {
        TableSchema schema = table.schema();
        List<ColumnTrace> traces = Stream.concat(
                        saved.map(route -> route.mapping().trace()).stream(), formerTraces.stream())
                .toList();
        ColumnChoice columns = given.withPresentNames(traces, schema);
        Mapping mapping = (draft.table().pattern() ? columns.narrowedTo(schema) : columns)
                .applyTo(schema, rules.defaultKey())
                .alsoExcluding(given.exclude(), schema);
        for (ColumnTrace trace : traces) {
            mapping = mapping.inheritingExclusions(trace, schema);
        }
        return mapping;
    }

    private KeyNaming naming(KeyDraft key) {
        TableName name = table.schema().name();
        return new KeyNaming(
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
