package io.millrace.service.validation;

import io.millrace.engine.route.InheritedRows;
import io.millrace.engine.route.RetiredExclusions;
import io.millrace.engine.route.RoutePart;
import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.ColumnTrace;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.EntityIndex;
import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.service.validation.EntityDraft.Form;
import io.millrace.service.validation.EntityPlan.Skipped;
import io.millrace.source.Catalog;
import io.millrace.transform.ColumnMapper;
import io.millrace.transform.Transforms;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Merges one request's drafts into a pipeline. Tables that are named go first, so that a pattern passes over them. */
final class EntityMerge {
    private final Pipeline pipeline;
    private final Set<TableName> known;
    private final Catalog catalog;
    private final Transforms transforms;
    private final RetiredExclusions retired;
    private final EntityIndex index;
    private final Map<String, Entity> saved = new LinkedHashMap<>();
    private final Set<String> savedNames = new HashSet<>();
    private final Set<String> savedAliases = new HashSet<>();
    private final List<Skipped> skipped = new ArrayList<>();
    private final List<TableName> notFollowed = new ArrayList<>();
    private final Map<String, Integer> origins = new HashMap<>();
    private int draftIndex;

    private EntityMerge(
            Pipeline pipeline,
            Set<TableName> known,
            Catalog catalog,
            Transforms transforms,
            RetiredExclusions retired) {
        this.transforms = transforms;
        this.retired = retired;
        this.pipeline = pipeline;
        this.known = known;
        this.catalog = catalog;
        this.index = new EntityIndex(pipeline);
    }

    /** @param known tables that patterns pass over */
    static EntityPlan plan(
            Pipeline pipeline,
            List<EntityDraft> drafts,
            Set<TableName> known,
            Catalog catalog,
            Transforms transforms,
            RetiredExclusions retired) {
        return new EntityMerge(pipeline, known, catalog, transforms, retired).merge(drafts);
    }

    private EntityPlan merge(List<EntityDraft> drafts) {
        forEach(drafts, draft -> EntityBuilder.checkTargets(pipeline, draft));
        Map<TableSelector, List<TableName>> candidates = new HashMap<>();
        drafts.forEach(draft -> candidates.computeIfAbsent(
                draft.table(),
                selector -> selector.candidates(catalog).stream()
                        .filter(table -> !known.contains(table))
                        .toList()));
        Map<TableName, Table> tables = catalog.describe(
                candidates.values().stream().flatMap(List::stream).collect(Collectors.toSet()));
        forEach(drafts, draft -> {
            // A table that is really called a* wins over the pattern a*.
            Table table = tables.get(draft.table().name());
            if (table != null) {
                add(draft.ofTable(draft.table().name()), table);
            } else if (!draft.table().pattern()) {
                throw noSuchTable(draft.table().name());
            }
        });
        Map<TableName, List<Entity>> named = saved.values().stream().collect(Collectors.groupingBy(Entity::table));
        forEach(drafts, draft -> {
            if (!tables.containsKey(draft.table().name())) {
                List<Table> matches = candidates.getOrDefault(draft.table(), List.of()).stream()
                        .map(tables::get)
                        .filter(Objects::nonNull)
                        .filter(table -> table.kind() == Table.Kind.TABLE)
                        .toList();
                addMatches(draft, matches, named);
            }
        });
        checkInheritance(drafts);
        Map<String, Entity> merged = merged();
        Pipeline.checkEntityCount(merged.size());
        return new EntityPlan(
                pipeline.withEntities(List.copyOf(merged.values())),
                List.copyOf(saved.values()),
                skipped,
                notFollowed,
                origins);
    }

    private Map<String, Entity> merged() {
        Map<String, Entity> merged = new LinkedHashMap<>();
        pipeline.entities().forEach(entity -> merged.put(entity.id(), entity));
        merged.putAll(saved);
        return merged;
    }

    /** It comes last, since any draft may add a child. An entity that already reads its tables gets a warning instead. */
    private void checkInheritance(List<EntityDraft> drafts) {
        List<RoutePart> fresh = routes(saved.values()).stream()
                .filter(route -> !index.withId(route.entity().id()).stream()
                        .flatMap(before -> before.routes().stream()
                                .flatMap(each -> each.mapping().tablesWith(before.table()).stream()))
                        .toList()
                        .containsAll(route.tables()))
                .toList();
        Map<TableName, List<TableName>> descendants = InheritedRows.descendants(catalog, fresh);
        if (descendants.isEmpty()) {
            return;
        }
        InheritedRows inherited = new InheritedRows(descendants, routes(merged().values()));
        for (RoutePart route : fresh) {
            Entity entity = route.entity();
            Optional<Problem> problem = inherited.leftOutBy(route);
            if (problem.isPresent() && saved.containsKey(entity.id())) {
                int origin = Objects.requireNonNull(origins.remove(entity.id()));
                ProblemException refusal =
                        Refusal.invalid(problem.get().message(), problem.get().remedy());
                EntityDraft draft = drafts.get(origin);
                saved.remove(entity.id());
                if (draft.table().name().equals(entity.table()) || (draft.form() != Form.OPEN && saved.isEmpty())) {
                    throw new DraftRefusedException(origin, refusal);
                }
                notFollowed.remove(entity.table());
                skipped.add(new Skipped(entity.table(), refusal.problem()));
            }
        }
    }

    /** While a document is planned, the entities that it replaces may still name a target that it removes. */
    private List<RoutePart> routes(Collection<Entity> entities) {
        return entities.stream()
                .flatMap(entity -> pipeline.targets().stream()
                        .flatMap(target -> entity.route(target.id()).stream()
                                .flatMap(route -> RoutePart.partsOf(pipeline, entity, route, target).stream())))
                .toList();
    }

    private void forEach(List<EntityDraft> drafts, Consumer<EntityDraft> step) {
        for (draftIndex = 0; draftIndex < drafts.size(); draftIndex++) {
            try {
                step.accept(drafts.get(draftIndex));
            } catch (ProblemException refusal) {
                throw new DraftRefusedException(draftIndex, refusal);
            }
        }
    }

    private void addMatches(EntityDraft pattern, List<Table> matches, Map<TableName, List<Entity>> named) {
        checkPattern(pattern, matches);
        int skippedBefore = skipped.size();
        for (Table table : matches) {
            TableName name = table.schema().name();
            List<String> targets = unservedTargets(pattern, named.getOrDefault(name, List.of()));
            if (targets.isEmpty()) {
                continue;
            }
            index.named(name.toString()).ifPresent(saved -> checkExclusionsHold(pattern, saved, table.schema()));
            try {
                if (rules(table).defaultKey().isEmpty()) {
                    throw Refusal.invalid(
                            "It has neither a primary key nor a unique, non-null index.",
                            "Add a key; or name the table itself, with a stream as its target or with keyMapping.keys.");
                }
                add(pattern.towards(targets), table);
            } catch (ProblemException refusal) {
                skipped.add(new Skipped(name, refusal.problem()));
            }
        }
        if (pattern.form() != Form.OPEN && skipped.size() - skippedBefore == matches.size()) {
            Skipped first = skipped.get(skippedBefore);
            throw Refusal.invalid(
                    "None of the tables that " + pattern.table().name() + " matches can be used. " + first.table()
                            + ": " + first.reason().message(),
                    first.reason().remedy());
        }
    }

    /** @param named the request's other entities on a table that the pattern matches */
    private List<String> unservedTargets(EntityDraft pattern, List<Entity> named) {
        if (named.stream()
                .anyMatch(entity -> entity.name().equals(entity.table().toString()))) {
            return List.of();
        }
        return pattern.routes().stream()
                .flatMap(route -> EntityBuilder.targets(pipeline, route).stream())
                .map(Agent::id)
                .filter(target ->
                        named.stream().allMatch(entity -> entity.route(target).isEmpty()))
                .toList();
    }

    /**
     * A pattern may exclude columns that some of its tables lack. But where a table has lost one since it was saved, it may have
     * been renamed, and saving the pattern again must not let it in. This covers the mappings that have no trace to say where it went.
     */
    private static void checkExclusionsHold(EntityDraft pattern, Entity saved, TableSchema table) {
        List<String> before = saved.savedColumns().stream()
                .map(column -> column.column().name())
                .toList();
        for (EntityDraft.RouteDraft route : pattern.routes()) {
            List<String> exclude = route.columns().exclude();
            List<String> gone = exclude.stream()
                    .filter(name -> before.contains(name) && table.column(name).isEmpty())
                    .filter(name -> saved.routes().stream()
                            .noneMatch(each -> each.mapping().trace().hasExcluded(name)))
                    .toList();
            List<String> suspects = gone.isEmpty()
                    ? List.of()
                    : saved.routes().stream()
                            .flatMap(
                                    each -> new ColumnMapper(each.mapping().tracing(table), table).unwritten().stream())
                            .map(Column::name)
                            .filter(name -> !exclude.contains(name))
                            .distinct()
                            .toList();
            if (!suspects.isEmpty()) {
                throw Refusal.invalid(
                        "'exclude' names " + gone + ", which " + table.name() + " no longer has. Saving would let in "
                                + suspects + ", which may be the same under another name.",
                        "Add those columns to 'exclude', or give the table an entity of its own that says what it writes.");
            }
        }
    }

    private void checkPattern(EntityDraft pattern, List<Table> matches) {
        TableName text = pattern.table().name();
        if (!pattern.name().isEmpty() || !pattern.id().isEmpty()) {
            throw Refusal.invalid(
                    "The pattern " + text + " has a 'name' or an 'entityId', but stands for many entities.",
                    "Leave it out: each entity is named after its table.");
        }
        if (matches.isEmpty() && pattern.form() != Form.OPEN) {
            throw Refusal.invalid(
                    "The pattern " + text + " matches no table. Views and partitions do not count.",
                    "Check its spelling and letter case. The schemas are: " + String.join(", ", catalog.schemas())
                            + ".");
        }
        for (EntityDraft.RouteDraft route : pattern.routes()) {
            if (!route.shaping().embeds().isEmpty()) {
                throw Refusal.invalid(
                        "The pattern " + text + " has an 'embed', but stands for many tables.", "Name the table.");
            }
            for (String column : route.columns().exceptions()) {
                // The column may be in a table that is passed over, or yet to come.
                if (known.isEmpty()
                        && !matches.isEmpty()
                        && matches.stream()
                                .allMatch(table -> ColumnChoice.column(column, table.schema())
                                        .isEmpty())) {
                    throw Refusal.invalid(
                            "No table that " + text + " matches has a column " + Refusal.quote(column) + ".",
                            "Correct its name in 'exclude' or 'rename'.");
                }
            }
        }
    }

    private void add(EntityDraft draft, Table table) {
        Optional<Entity> byId = index.withId(draft.id());
        String name = !draft.name().isEmpty()
                ? Names.checked("name", draft.name())
                : byId.filter(entity -> !draft.form().isWhole())
                        .map(Entity::name)
                        .orElse(table.schema().name().toString());
        boolean goesByName = draft.form() != Form.LONG && draft.id().isEmpty();
        if (draft.form() == Form.SHORT && !goesByName && byId.isEmpty()) {
            throw Refusal.notFound(
                    "The pipeline has no entity with the id " + Refusal.quote(draft.id()) + ".",
                    "Leave 'entityId' out to create one.");
        }
        Entity existing = (goesByName ? index.named(name) : byId).orElse(null);
        String id = existing != null
                ? existing.id()
                : Names.newId(candidate ->
                        saved.containsKey(candidate) || index.withId(candidate).isPresent());
        if (saved.containsKey(id) || (goesByName && savedNames.contains(name)) || savedAliases.contains(draft.id())) {
            throw Refusal.invalid(
                    "The request has the entity '" + name + "' twice.",
                    "Send it once. Two entities on one table each need a 'name' of their own.");
        }
        Entity entity = new EntityBuilder(
                        pipeline, draft, table, catalog, transforms, existing, formerTraces(draft, table.schema()))
                .build(id, name);
        saved.put(id, entity);
        origins.put(id, draftIndex);
        savedNames.add(name);
        if (!entity.alias().isEmpty()) {
            savedAliases.add(entity.alias());
        }
        if (entity.snapshotOnly() && !draft.snapshotOnly() && table.kind() != Table.Kind.VIEW) {
            notFollowed.add(entity.table());
        }
    }

    /** What this pipeline's entities, and deleted ones, know of the table's excluded columns. The table may have been renamed. */
    private List<ColumnTrace> formerTraces(EntityDraft draft, TableSchema table) {
        if (draft.routes().stream().allMatch(route -> route.columns().exclude().isEmpty())) {
            return List.of();
        }
        Stream<ColumnTrace> present = pipeline.entities().stream()
                .flatMap(entity -> entity.routes().stream()
                        .flatMap(route -> Stream.ofNullable(route.mapping().lastTrace()))
                        .filter(trace -> entity.table().equals(table.name())
                                || (trace.tableId() == table.id() && table.id() != TableSchema.NO_ID)));
        return Stream.concat(present, retired.of(pipeline, table.name()).stream())
                .toList();
    }

    private TableRules rules(Table table) {
        return new TableRules(table, columns -> catalog.howToLogOldValues(table, columns));
    }

    private ProblemException noSuchTable(TableName name) {
        List<String> schemas = catalog.schemas();
        if (!schemas.contains(name.schema())) {
            return Refusal.invalid(
                    "The source has no schema " + Refusal.quote(name.schema()) + ", and so no table " + name + ".",
                    Refusal.suggest(name.schema(), schemas));
        }
        List<String> tables =
                catalog.tables(name.schema()).stream().map(TableName::name).toList();
        return Refusal.invalid(
                "The source has no table " + Refusal.quote(name.toString()) + ".",
                tables.isEmpty()
                        ? "Create it, or check the agent's databaseName."
                        : Refusal.suggest(name.name(), tables));
    }
}
