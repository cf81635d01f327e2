package io.millrace.service.validation;

import static io.millrace.model.problem.Fix.setting;

import io.millrace.engine.route.RetiredExclusions;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.EntityIndex;
import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.Refusals;
import io.millrace.service.spec.RouteSpec;
import io.millrace.service.spec.TableSelector;
import io.millrace.service.validation.EntityDraft.Form;
import io.millrace.source.Catalog;
import io.millrace.transform.Transforms;
import java.util.ArrayList;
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

/** Merges one request's drafts into a pipeline. Named tables go first, so that a pattern passes over them. */
final class EntityMerge {

    private final Pipeline pipeline;
    private final List<EntityDraft> drafts;
    private final Set<TableName> known;
    private final Catalog catalog;
    private final Transforms transforms;
    private final ExclusionRules exclusions;
    private final EntityIndex index;

    private final Map<String, Entity> saved = new LinkedHashMap<>();
    private final Set<String> savedNames = new HashSet<>();
    private final Set<String> savedAliases = new HashSet<>();
    private final List<EntityPlan.Skipped> skipped = new ArrayList<>();
    private final List<TableName> notFollowed = new ArrayList<>();
    private final Map<String, Integer> origins = new HashMap<>();
    private final Refusals refusals = new Refusals();
    private int draftIndex;

    /** @param known tables that patterns pass over */
    EntityMerge(
            Pipeline pipeline,
            List<EntityDraft> drafts,
            Set<TableName> known,
            Catalog catalog,
            Transforms transforms,
            RetiredExclusions retired) {
        this.pipeline = pipeline;
        this.drafts = drafts.stream()
                .map(draft ->
                        draft.withTable(TableSelector.qualified(draft.spec().table(), catalog.defaultSchema())))
                .toList();
        this.known = known;
        this.catalog = catalog;
        this.transforms = transforms;
        this.exclusions = new ExclusionRules(pipeline, retired);
        this.index = new EntityIndex(pipeline);
    }

    /** Throws the {@link Refusals} of all drafts, each with a field that begins as {@code entities[2]} does. */
    EntityPlan merge() {
        Map<TableSelector, List<TableName>> candidates = new HashMap<>();
        drafts.forEach(draft -> candidates.computeIfAbsent(
                draft.table(),
                selector -> selector.candidates(catalog).stream()
                        .filter(table -> !known.contains(table))
                        .toList()));
        Map<TableName, Table> tables = catalog.describe(
                candidates.values().stream().flatMap(List::stream).collect(Collectors.toSet()));

        forEachDraft(draft -> {
            EntityBuilder.checkTargets(pipeline, draft.spec());
            // A table that is really called a* wins over the pattern a*.
            TableName name = draft.table().name();
            Table table = tables.get(name);
            if (table != null) {
                add(draft.table().pattern() ? draft.withExactTable(name) : draft, table);
            } else if (!draft.table().pattern()) {
                throw noSuchTable(name);
            }
        });
        Map<TableName, List<Entity>> named = saved.values().stream().collect(Collectors.groupingBy(Entity::table));
        forEachDraft(draft -> {
            if (draft.table().pattern() && !tables.containsKey(draft.table().name())) {
                List<Table> matches = candidates.getOrDefault(draft.table(), List.of()).stream()
                        .map(tables::get)
                        .filter(Objects::nonNull)
                        .filter(table -> table.kind() == Table.Kind.TABLE)
                        .toList();
                addMatches(draft, matches, named);
            }
        });
        refusals.throwIfAny();

        // This comes last, because any draft may add the entity of a child table.
        new InheritanceRules(pipeline, catalog)
                .incomplete(saved.values(), merged())
                .forEach(this::withdraw);
        refusals.throwIfAny();
        List<Entity> merged = merged();
        Pipeline.checkEntityCount(merged.size());
        return new EntityPlan(
                pipeline.withEntities(merged), List.copyOf(saved.values()), skipped, notFollowed, origins);
    }

    private List<Entity> merged() {
        Map<String, Entity> merged = new LinkedHashMap<>();
        pipeline.entities().forEach(entity -> merged.put(entity.id(), entity));
        merged.putAll(saved);
        return List.copyOf(merged.values());
    }

    private void forEachDraft(Consumer<EntityDraft> step) {
        for (draftIndex = 0; draftIndex < drafts.size(); draftIndex++) {
            refusals.checkAt(fieldOf(draftIndex), () -> step.accept(drafts.get(draftIndex)));
        }
    }

    private static String fieldOf(int draft) {
        return "entities[" + draft + "]";
    }

    /** Takes an entity out again. A pattern skips its table, unless it is then left with none. */
    private void withdraw(Entity entity, Problem problem) {
        saved.remove(entity.id());
        int origin = Objects.requireNonNull(origins.remove(entity.id()));
        EntityDraft draft = drafts.get(origin);
        if (draft.table().name().equals(entity.table()) || (!draft.spec().followNewTables() && saved.isEmpty())) {
            refusals.checkAt(fieldOf(origin), () -> {
                throw problem.exception();
            });
        }
        notFollowed.remove(entity.table());
        skipped.add(new EntityPlan.Skipped(entity.table(), problem));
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
            index.named(name.toString())
                    .ifPresent(saved ->
                            ExclusionRules.checkStillHold(pattern.spec().route(), saved, table.schema()));
            try {
                if (new TableRules(catalog, table).defaultKey().isEmpty()) {
                    throw Refusal.invalid(
                            "It has neither a primary key nor a unique, non-null index.",
                            Fix.of(
                                    "Add a key; or name the table itself, with a stream as its target or with {}.",
                                    setting("keyMapping.keys")));
                }
                add(pattern.withSpec(pattern.spec().mapRoutes(route -> route.withTarget(targets))), table);
            } catch (ProblemException refusal) {
                skipped.add(new EntityPlan.Skipped(name, refusal.problem()));
            }
        }
        if (!pattern.spec().followNewTables() && skipped.size() - skippedBefore == matches.size()) {
            EntityPlan.Skipped first = skipped.get(skippedBefore);
            throw Refusal.invalid(
                    "None of the tables that " + pattern.table().name() + " matches can be used. " + first.table()
                            + ": " + first.reason().message(),
                    first.reason().fix());
        }
    }

    /** @param named the request's other entities on a table that the pattern matches */
    private List<String> unservedTargets(EntityDraft pattern, List<Entity> named) {
        if (named.stream().anyMatch(Entity::hasDefaultName)) {
            return List.of();
        }
        return EntityBuilder.targets(pipeline, pattern.spec().route()).stream()
                .map(Agent::id)
                .filter(target ->
                        named.stream().allMatch(entity -> entity.route(target).isEmpty()))
                .toList();
    }

    private void checkPattern(EntityDraft pattern, List<Table> matches) {
        TableName text = pattern.table().name();
        if (!pattern.spec().name().isEmpty() || !pattern.spec().entityId().isEmpty()) {
            throw Refusal.invalid(
                    "The pattern " + text + " has a 'name' or an 'entityId', but stands for many entities.",
                    "Leave it out: each entity is named after its table.");
        }
        if (matches.isEmpty() && !pattern.spec().followNewTables()) {
            throw Refusal.invalid(
                    "The pattern " + text + " matches no table. Views and partitions do not count.",
                    "Check its spelling and letter case. The schemas are: " + String.join(", ", catalog.schemas())
                            + ".");
        }
        RouteSpec route = pattern.spec().route();
        if (!route.content().embed().isEmpty()) {
            throw Refusal.invalid(
                    "The pattern " + text + " has an 'embed', but stands for many tables.", "Name the table.");
        }
        // Otherwise a column may be in a table that is passed over, or that is yet to come.
        if (known.isEmpty() && !matches.isEmpty()) {
            exclusions.checkSomeTableHas(pattern, matches);
        }
    }

    private void add(EntityDraft draft, Table table) {
        EntitySpec spec = draft.spec();
        Optional<Entity> byId = index.withId(spec.entityId());
        String name = !spec.name().isEmpty()
                ? Names.checked("name", spec.name())
                : byId.filter(entity -> draft.form() != Form.DOCUMENT)
                        .map(Entity::name)
                        .orElse(table.schema().name().toString());
        boolean goesByName = draft.form() != Form.LONG && spec.entityId().isEmpty();
        if (draft.form() == Form.SHORT && !goesByName && byId.isEmpty()) {
            throw Refusal.notFound(
                    "The pipeline has no entity with the id " + Refusal.quote(spec.entityId()) + ".",
                    "Leave 'entityId' out to create one.");
        }
        Entity existing = (goesByName ? index.named(name) : byId).orElse(null);
        String id = existing != null
                ? existing.id()
                : Names.newId(candidate ->
                        saved.containsKey(candidate) || index.withId(candidate).isPresent());
        if (saved.containsKey(id)
                || (goesByName && savedNames.contains(name))
                || savedAliases.contains(spec.entityId())) {
            throw Refusal.invalid(
                    "The request has the entity '" + name + "' twice.",
                    "Send it once. Two entities on one table each need a 'name' of their own.");
        }
        Entity entity = new EntityBuilder(
                        pipeline,
                        draft,
                        table,
                        catalog,
                        transforms,
                        existing,
                        exclusions.formerTraces(spec, table.schema()))
                .build(id, name);
        saved.put(id, entity);
        origins.put(id, draftIndex);
        savedNames.add(name);
        if (!entity.alias().isEmpty()) {
            savedAliases.add(entity.alias());
        }
        if (entity.snapshotOnly() && !spec.snapshotOnly() && table.kind() != Table.Kind.VIEW) {
            notFollowed.add(entity.table());
        }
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
