package io.millrace.service.validation;

import io.millrace.model.change.Table;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.ColumnTrace;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.SettingsCheck;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.ContentSpec;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.Refusals;
import io.millrace.service.spec.RouteSpec;
import io.millrace.source.Catalog;
import io.millrace.source.DocumentCatalog;
import io.millrace.transform.Transforms;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds one entity from a draft and its table, and refuses one that could not be kept right. */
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
     * @param formerTraces what other and earlier mappings know of the table's excluded columns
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
        this.rules = new TableRules(catalog, table);
        this.existing = existing;
    }

    /** Refuses a spec whose targets or settings are wrong, which needs no table. */
    static void checkTargets(Pipeline pipeline, EntitySpec spec) {
        List<Agent> all = spec.eachRoute(route -> checkedTargets(pipeline, route)).stream()
                .flatMap(List::stream)
                .toList();
        if (all.stream().distinct().count() < all.size()) {
            throw Refusal.invalid(
                    "The entity for " + spec.table() + " names a target twice.", "Name each of its targets once.");
        }
    }

    private static List<Agent> checkedTargets(Pipeline pipeline, RouteSpec route) {
        List<Agent> targets = targets(pipeline, route);
        targets.forEach(ProbeConnections::credentials);
        SettingsCheck.check(
                route.settings(),
                Setting.Place.ENTITY,
                targets.stream().map(Agent::kind).toList());
        if (!route.content().outputs().isEmpty() && targets.stream().noneMatch(EntityBuilder::takesOutputs)) {
            throw Refusal.invalid(
                    "'outputs' are for a redis target, and a redis-streams target writes a stream.",
                    "Send the entity to a redis target, or leave 'outputs' out.");
        }
        return targets;
    }

    Entity build(String id, String name) {
        List<Route> routes = draft
                .spec()
                .eachRoute(route -> targets(pipeline, route).stream()
                        .map(target -> route(route, target))
                        .toList())
                .stream()
                .flatMap(List::stream)
                .toList();
        boolean snapshotOnly = draft.spec().snapshotOnly()
                || routes.stream()
                        .anyMatch(route -> rules.canOnlyBeCopied(route.mapping().keys()));
        Entity entity = new Entity(
                id,
                existing == null ? Names.bounded("entityId", draft.spec().entityId()) : existing.alias(),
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

    /** A pattern that leaves out columns or content must not let into Redis what one of its entities keeps out. */
    private Route route(RouteSpec route, Agent target) {
        Optional<Route> saved = savedRoute(target);
        Optional<Route> inherited =
                saved.filter(any -> draft.table().pattern() && draft.form() != EntityDraft.Form.DOCUMENT);
        ContentSpec content = inherited
                .filter(any -> route.content().equals(ContentSpec.NONE))
                .map(ContentSpec::of)
                .orElse(route.content());
        Optional<Mapping> kept = inherited
                .filter(any -> route.hasColumnsOf(RouteSpec.DEFAULT))
                .or(() -> sentBackUnchanged(route, target))
                .map(Route::mapping);
        Refusals refusals = new Refusals();
        // If the columns are refused, the defaults stand in for them, so that the content's mistakes are found too.
        Mapping columns = kept.or(() ->
                        refusals.attempt(() -> saved.flatMap(before -> unchanged(route, before.mapping()))
                                .orElseGet(() -> newMapping(route, saved))))
                .orElseGet(() -> newMapping(RouteSpec.DEFAULT, saved));
        Optional<Mapping> withExpressions = refusals.attempt(() -> withExpressions(columns, content, saved));
        Optional<List<Embed>> embeds = refusals.attempt(() -> embeds(columns, content, saved));
        refusals.throwIfAny();
        return new Route(
                target.id(),
                route.namingOf(table.schema().name()),
                withExpressions.orElseThrow().withEmbeds(embeds.orElseThrow()),
                route.operations(),
                SettingsCheck.takenBy(target.kind(), Setting.Place.ENTITY, route.settings()),
                takesOutputs(target) ? content.toOutputs() : List.of());
    }

    private List<Embed> embeds(Mapping columns, ContentSpec content, Optional<Route> saved) {
        boolean snapshotOnly = draft.spec().snapshotOnly() || rules.canOnlyBeCopied(columns.keys());
        List<Embed> savedEmbeds = saved.map(route -> route.mapping().embeds()).orElse(List.of());
        return new EmbedValidator(draft, catalog, snapshotOnly, savedEmbeds).validate(table, content.embed());
    }

    /** Returns the route that is being replaced or, for a new target, one of the entity's others. */
    private Optional<Route> savedRoute(Agent target) {
        return Optional.ofNullable(existing)
                .filter(before -> before.table().equals(table.schema().name()))
                .map(before -> before.route(target.id()).orElse(before.routes().get(0)));
    }

    /**
     * Returns the saved route if the request lists its columns as they were shown, since that must cause no new copy.
     */
    private Optional<Route> sentBackUnchanged(RouteSpec route, Agent target) {
        return savedRoute(target)
                .filter(saved -> draft.form() == EntityDraft.Form.LONG
                        && saved.targetId().equals(target.id())
                        && route.spellsOut(Objects.requireNonNull(existing), saved));
    }

    private Optional<Mapping> unchanged(RouteSpec route, Mapping saved) {
        if (draft.form() != EntityDraft.Form.DOCUMENT) {
            return Optional.empty();
        }
        // A mapping that an earlier release saved has no trace until it runs, so only the saved columns show a change.
        Mapping traced = saved.lastTrace() == null
                ? saved.tracing(Objects.requireNonNull(existing).savedTable(saved))
                : saved;
        UnchangedColumns columns = new UnchangedColumns(draft, traced, table.schema());
        return columns.ifExportedAs(route.selection(), route.key().keys())
                .or(() -> columns.ifStillInDoubt(route.selection(), route.key().keys(), rules.defaultKey()));
    }

    /** Expressions that stay as they were keep their columns, which may have other names by now. */
    private Mapping withExpressions(Mapping columns, ContentSpec content, Optional<Route> saved) {
        content.computed().keySet().forEach(name -> Names.checked("computed", name));
        return saved.filter(route -> route.mapping().tableId() == columns.tableId()
                        && ContentSpec.of(route).hasExpressionsOf(content))
                .map(route -> columns.withExpressions(
                        route.mapping().filter(), route.mapping().computed()))
                .filter(kept -> transforms.fits(kept, table.schema()))
                .orElseGet(() -> transforms.validate(columns, table.schema(), content.where(), content.computed()));
    }

    private static boolean takesOutputs(Agent target) {
        return target.kind() == AgentKind.REDIS;
    }

    private Mapping newMapping(RouteSpec spec, Optional<Route> saved) {
        TableSchema schema = table.schema();
        List<ColumnTrace> traces = Stream.concat(
                        saved.map(route -> route.mapping().trace()).stream(), formerTraces.stream())
                .toList();
        ColumnResolver columns =
                new ColumnResolver(spec.selection(), spec.key().keys()).withPresentNames(traces, schema);
        Mapping mapping = (draft.table().pattern() ? columns.narrowedTo(schema) : columns)
                .applyTo(schema, rules.defaultKey())
                .alsoExcluding(spec.selection().exclude(), schema);
        Optional<ColumnTrace> awaitingLog =
                ExclusionRules.traceAwaitingLog(spec.selection().exclude(), traces, schema);
        if (awaitingLog.isPresent()) {
            return mapping.continuing(awaitingLog.get());
        }
        for (ColumnTrace trace : traces) {
            mapping = mapping.inheritingExclusions(trace, schema);
        }
        return saved.isPresent()
                ? mapping.savedOver(saved.get().mapping(), schema, System.currentTimeMillis())
                : mapping;
    }

    private List<Entity.SavedColumn> savedColumns() {
        return IntStream.range(0, table.details().size())
                .mapToObj(index -> new Entity.SavedColumn(
                        table.schema().columns().get(index),
                        table.details().get(index).nullable()))
                .toList();
    }

    static List<Agent> targets(Pipeline pipeline, RouteSpec route) {
        if (pipeline.targets().isEmpty()) {
            throw Refusal.conflict(
                    "The pipeline has no target.", "Add a redis or redis-streams agent, and send its credentials.");
        }
        return route.target().isEmpty()
                ? pipeline.targets()
                : route.target().stream().map(name -> target(pipeline, name)).toList();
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
