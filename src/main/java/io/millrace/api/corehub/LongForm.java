package io.millrace.api.corehub;

import io.millrace.api.corehub.AgentEntityRequest.ColumnReference;
import io.millrace.api.corehub.AgentEntityRequest.KeyMappingRequest;
import io.millrace.api.corehub.AgentEntityRequest.MatrixRow;
import io.millrace.api.corehub.AgentEntityRequest.ObjectReference;
import io.millrace.api.corehub.AgentEntityRequest.TableReference;
import io.millrace.model.change.TableName;
import io.millrace.model.expression.SqlPredicate;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.ColumnSpec;
import io.millrace.service.spec.ContentSpec;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.RouteSpec;
import io.millrace.service.spec.TableSelector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Translates Core Hub's long form into an {@link EntitySpec}. Clients may invent column ids, so an id means only what
 * the request itself says.
 */
final class LongForm {
    private static final List<String> TYPES = List.of("", "SingleTable", "NoSqlEntity");
    private static final String WHERE_CLAUSE = "whereClause";

    private final Pipeline pipeline;
    private final AgentEntityRequest source;
    private final List<AgentEntityRequest> targets;

    LongForm(Pipeline pipeline, List<AgentEntityRequest> sides) {
        this.pipeline = pipeline;
        sides.forEach(LongForm::checkType);
        List<AgentEntityRequest> sources =
                sides.stream().filter(side -> kindOf(side).isSource()).toList();
        if (sources.size() != 1) {
            throw Refusal.invalid(
                    "'agentEntities' has " + sources.size() + " entries for the source agent.",
                    "Give one for the source, and one for each target.");
        }
        this.source = sources.get(0);
        this.targets = sides.stream().filter(side -> !kindOf(side).isSource()).toList();
    }

    EntitySpec toSpec(String id, String name, boolean snapshotOnly) {
        for (String setting : settings(source).keySet()) {
            throw Refusal.invalid(
                    "The source's side of an entity has the setting " + Refusal.quote(setting) + ", and takes none.",
                    "Remove it, or move it to the target's customProperties.");
        }
        if (!source.properties().content().equals(ContentSpec.NONE)
                || !source.clauses(this::sourceName).isEmpty()
                || !source.options().fieldFunctions().isEmpty()) {
            throw Refusal.invalid(
                    "The source's side of an entity filters or shapes its rows by other means than 'whereClause'.",
                    "Move that to the target's side.");
        }
        ObjectReference table = nameOn(source, true);
        if (table.scope() == null
                || table.collection() == null
                || table.collection().isEmpty()) {
            throw Refusal.invalid(
                    "The source's side of an entity names no 'table'.",
                    "Add \"table\": {\"schema\": ..., \"name\": ...}.");
        }
        return EntitySpec.of(
                TableSelector.written(new TableName(table.scope(), table.collection())),
                name,
                id,
                snapshotOnly || source.options().snapshotOnly(),
                targets.stream().map(this::route).toList());
    }

    private RouteSpec route(AgentEntityRequest target) {
        KeyMappingRequest key = Objects.requireNonNullElse(target.keyMapping(), KeyMappingRequest.NONE);
        key.others().forEach(CoreHubSettings::refuseIfUnsupported);
        ObjectReference name = nameOn(target, false);
        Map<String, String> written = written(target);
        if (written.isEmpty()) {
            throw Refusal.invalid(
                    "An entity in the long form writes no column.",
                    "List the 'columns' on both sides, or use the short form: {\"table\": \"schema.table\"}.");
        }
        return new RouteSpec(
                List.of(target.agentId()),
                name.scope(),
                name.collection(),
                new RouteSpec.KeyMapping(key.prefix(), key.suffix(), key.separator(), keys(key)),
                ColumnSpec.writing(written),
                content(target),
                target.options().allowedOperations(),
                settings(target));
    }

    private ContentSpec content(AgentEntityRequest target) {
        ContentSpec own = target.properties().content();
        List<String> conditions = new ArrayList<>(target.clauses(this::sourceName));
        List<String> names =
                source.columns().stream().map(ColumnReference::name).toList();
        Stream.of(source, target)
                .flatMap(side -> side.tablesProperties().values().stream())
                .map(properties -> properties.get(WHERE_CLAUSE))
                .filter(sql -> !CoreHubFormat.isUnused(sql))
                .distinct()
                .forEach(sql -> conditions.add("(" + SqlPredicate.toCel(String.valueOf(sql), names) + ")"));
        if (!conditions.isEmpty() && !own.where().isEmpty()) {
            throw Refusal.invalid(
                    "The entity has both 'where' and a 'filter' or 'whereClause'.",
                    "Keep one. A saved 'filter' or 'whereClause' is shown as 'where': remove that to replace it.");
        }
        Map<String, String> computed = new LinkedHashMap<>(own.computed());
        for (FieldFunction function : target.options().fieldFunctions()) {
            ColumnReference column = withId(target, function.columnId());
            if (computed.put(column.name(), function.toCel(mappedTo(target, column))) != null) {
                throw Refusal.invalid(
                        "The field " + Refusal.quote(column.name()) + " is computed twice.",
                        "Keep one of its entries in 'fieldFunctions' and 'computed'.");
            }
        }
        return own.withExpressions(conditions.isEmpty() ? own.where() : String.join(" && ", conditions), computed);
    }

    private String sourceName(ColumnReference column) {
        return find(source, listed -> listed.name().equals(column.name()))
                .or(() -> find(source, listed -> listed.idOrUsual() == column.idOrUsual()))
                .orElse(column)
                .name();
    }

    /** Returns the source's column that would fill the target's column if no field function did. */
    private Optional<String> mappedTo(AgentEntityRequest target, ColumnReference column) {
        return target.options().columnsMappingMatrix().stream()
                .filter(row -> row.targets().contains(column.idOrUsual())
                        && row.sources().size() == 1)
                .map(row -> withId(source, row.sources().get(0)))
                .findFirst()
                .or(() -> counterpart(column))
                .map(ColumnReference::name);
    }

    /** Returns the written columns in order, from the source's names to those in Redis. */
    private Map<String, String> written(AgentEntityRequest target) {
        Map<String, String> written = new LinkedHashMap<>();
        List<MatrixRow> matrix = target.options().columnsMappingMatrix();
        Set<Long> byFunction = target.options().fieldFunctions().stream()
                .map(FieldFunction::columnId)
                .collect(Collectors.toSet());
        for (MatrixRow row : matrix) {
            for (long id : row.targets()) {
                if (!byFunction.contains(id)) {
                    if (row.sources().size() != 1) {
                        throw notOneToOne();
                    }
                    write(
                            written,
                            withId(source, row.sources().get(0)),
                            withId(target, id).name());
                }
            }
        }
        if (matrix.isEmpty() && target.columns().isEmpty()) {
            source.columns()
                    .forEach(column ->
                            write(written, column, column.alias().isEmpty() ? column.name() : column.alias()));
        } else if (matrix.isEmpty()) {
            target.columns().stream()
                    .filter(column -> !byFunction.contains(column.idOrUsual()))
                    .forEach(column -> write(
                            written, counterpart(column).orElseThrow(() -> noCounterpart(column)), column.name()));
        }
        return written;
    }

    private static void write(Map<String, String> written, ColumnReference from, String to) {
        if (written.put(from.name(), to) != null) {
            throw notOneToOne();
        }
    }

    private Optional<ColumnReference> counterpart(ColumnReference targetColumn) {
        return find(source, column -> column.alias().equals(targetColumn.name()))
                .or(() -> find(source, column -> column.name().equals(targetColumn.name())))
                .or(() -> find(source, column -> column.idOrUsual() == targetColumn.idOrUsual()));
    }

    private static RuntimeException noCounterpart(ColumnReference targetColumn) {
        return Refusal.invalid(
                "The target's column " + Refusal.quote(targetColumn.name()) + " matches none of the source's.",
                "Give it a source column's name or id, or add a columnsMappingMatrix.");
    }

    private List<String> keys(KeyMappingRequest key) {
        if (!key.keys().isEmpty()) {
            return key.keys().stream()
                    .map(idOrName -> find(source, column -> idOrName.equals(String.valueOf(column.idOrUsual())))
                            .map(ColumnReference::name)
                            .orElse(idOrName))
                    .toList();
        }
        List<ColumnReference> keys = source.keys().isEmpty()
                ? source.columns().stream()
                        .filter(column -> column.isPK() || column.isPrimaryKey())
                        .toList()
                : source.keys();
        return keys.stream().map(ColumnReference::name).toList();
    }

    private Map<String, String> settings(AgentEntityRequest side) {
        Map<String, @Nullable Object> wire = new HashMap<>();
        side.options().others().forEach((name, value) -> {
            CoreHubSettings.refuseIfUnsupported(name, value);
            if (CoreHubSettings.isSetting(name)) {
                wire.put(name, value);
            }
        });
        side.tablesProperties().values().forEach(wire::putAll);
        wire.remove(WHERE_CLAUSE);
        wire.putAll(side.properties().others());
        return CoreHubSettings.translate(wire, List.of(kindOf(side))).given();
    }

    private AgentKind kindOf(AgentEntityRequest side) {
        return pipeline.agents().stream()
                .filter(agent -> agent.id().equals(side.agentId()))
                .map(Agent::kind)
                .findFirst()
                .orElseThrow(() -> Refusal.invalid(
                        "'agentEntities' has the 'agentId' " + Refusal.quote(side.agentId())
                                + ", which is not an agent of this pipeline.",
                        Refusal.suggest(
                                "", pipeline.agents().stream().map(Agent::id).toList())));
    }

    /** Some clients send both {@code table} and {@code entityObject} on both sides. */
    private static ObjectReference nameOn(AgentEntityRequest side, boolean tableFirst) {
        TableReference table = side.table();
        ObjectReference object = side.entityObject();
        if (table != null && (tableFirst || object == null)) {
            return new ObjectReference(table.schema(), table.name());
        }
        return object == null ? new ObjectReference(null, null) : object;
    }

    private static ColumnReference withId(AgentEntityRequest side, long id) {
        return find(side, column -> column.idOrUsual() == id)
                .orElseThrow(() -> Refusal.invalid(
                        "'columnsMappingMatrix' or 'fieldFunctions' names the column id " + id
                                + ", which the 'columns' of the agent " + side.agentId() + " lack.",
                        "List that column there, or take its row out of the matrix."));
    }

    private static Optional<ColumnReference> find(AgentEntityRequest side, Predicate<ColumnReference> wanted) {
        return side.columns().stream()
                .filter(wanted)
                .findFirst()
                .or(() -> side.keys().stream().filter(wanted).findFirst());
    }

    private static void checkType(AgentEntityRequest side) {
        if (!TYPES.contains(side.type())) {
            throw Refusal.invalid(
                    "Entities of the 'type' " + Refusal.quote(side.type()) + " are not supported.",
                    "Use SingleTable for the source and NoSqlEntity for a target, with one entity for each table.");
        }
    }

    private static RuntimeException notOneToOne() {
        return Refusal.invalid(
                "The entity writes a column twice, or one that does not come from exactly one source column.",
                "Map each column to one other in 'columnsMappingMatrix', and fill the rest with field functions or"
                        + " 'computed'.");
    }
}
