package io.millrace.service.validation;

import static io.millrace.model.problem.Fix.set;

import io.millrace.engine.route.TableFit;
import io.millrace.model.change.Column;
import io.millrace.model.change.Operation;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.Table;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import io.millrace.redis.Destination;
import io.millrace.redis.rules.OutputRules;
import io.millrace.service.spec.Refusals;
import io.millrace.transform.ColumnMapper;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Validates a route against its table: the account must be able to read its columns, and the log must carry the old
 * values that it needs.
 */
final class RouteValidator {
    private final Table table;
    private final TableRules rules;

    RouteValidator(Table table, TableRules rules) {
        this.table = table;
        this.rules = rules;
    }

    void check(Pipeline pipeline, Entity entity, Route route) {
        Mapping mapping = route.mapping();
        ColumnMapper mapper = new ColumnMapper(mapping, table.schema());
        RowShape shape = new ColumnMapper(mapping, Embed.widen(table.schema(), mapping.embeds())).shape();
        List<Destination> parts = EntityValidator.parts(pipeline, entity, route, pipeline.agent(route.targetId()));
        Refusals refusals = new Refusals();
        refusals.check(() -> EmbedValidator.checkRoute(
                mapping.embeds(),
                mapping.keys(),
                route.allowedOperations(),
                parts.stream().anyMatch(part -> part.role() != Destination.Role.MIRROR)));
        refusals.check(() -> OutputRules.validate(parts, shape, table.uniqueIndexes()));
        refusals.check(() -> rules.checkReadable(mapper.usedColumns()));
        refusals.check(() -> checkPlaceOfNotes(mapping, parts.get(0)));
        // The remaining checks parse the outputs, which must therefore be valid.
        refusals.throwIfAny();
        if (!entity.snapshotOnly()) {
            refusals.check(() -> rules.checkFollowable(
                    shape.keys().stream().map(RowShape.Field::column).toList()));
            parts.forEach(part -> refusals.check(() -> checkOldValues(part, route, shape)));
            refusals.check(() -> checkSeesEveryOperation(parts, route, shape));
            refusals.check(() -> checkGeneratedColumns(route, shape, mapper));
            refusals.check(() -> checkSeesEveryInsert(parts, route, mapper));
            refusals.throwIfAny();
        }
    }

    private static void checkPlaceOfNotes(Mapping mapping, Destination part) {
        if (!mapping.embeds().isEmpty() && part.settings().get(Setting.CHECKPOINT) == Setting.CheckpointPlace.STORE) {
            throw Refusal.invalid(
                    "'embed' keeps notes in a key of Millrace's own, and checkpoint is STORE.",
                    Fix.of("{}.", set("checkpoint", Setting.CheckpointPlace.REDIS)));
        }
    }

    /**
     * A stream of inserts has no later change to correct an event, so each insert must be in the log as it was
     * committed.
     */
    private void checkSeesEveryInsert(List<Destination> parts, Route route, ColumnMapper mapper) {
        if (!route.takesOnlyInserts() || parts.stream().noneMatch(Destination::appends)) {
            return;
        }
        List<Column> unlogged =
                mapper.usedColumns().stream().filter(column -> !column.logged()).toList();
        if (!unlogged.isEmpty()) {
            throw TableFit.unloggedInEvents(
                            Problem.Code.INVALID_INPUT, table.schema().name(), unlogged)
                    .exception();
        }
    }

    /** If an operation were left out, a row note could name a place in Redis that another row has taken since. */
    private static void checkSeesEveryOperation(List<Destination> parts, Route route, RowShape shape) {
        boolean hasMovingPlace = parts.stream()
                .filter(part -> part.role() == Destination.Role.MIRROR)
                .flatMap(part -> part.parsedOutputs(shape).stream())
                .anyMatch(form -> !form.hasFixedPlace());
        if (hasMovingPlace && !route.allowedOperations().containsAll(EnumSet.allOf(Operation.class))) {
            throw Refusal.invalid(
                    "An output whose place moves with the row's values must see every operation.",
                    "Leave out allowedOperations, use only key columns in the output, or set its mode to APPEND.");
        }
    }

    private static void checkGeneratedColumns(Route route, RowShape shape, ColumnMapper mapper) {
        boolean needsValues = !route.outputs().isEmpty()
                || route.mapping().expressions().findAny().isPresent();
        if (needsValues
                && shape.keys().isEmpty()
                && !mapper.usedColumns().stream().allMatch(Column::logged)) {
            throw Refusal.invalid(
                    "The log does not carry generated columns, and without a key they cannot be read from the table.",
                    "Exclude them and use the columns from which they are generated, or add a key.");
        }
    }

    private void checkOldValues(Destination part, Route route, RowShape shape) {
        Mapping mapping = route.mapping();
        ColumnMapper mapper = new ColumnMapper(mapping, table.schema());
        if (part.settings().get(Setting.INCLUDE_BEFORE_IMAGE)) {
            rules.checkLogsOldRows(mapper.usedColumns());
        }
        if (part.isStream()
                && !Collections.disjoint(route.allowedOperations(), Set.of(Operation.UPDATE, Operation.DELETE))) {
            mapping.filter().ifPresent(filter -> checkFilterOfStream(mapper.inputs(filter), shape));
        }
        List<Column> invalidated = part.oldValuesNeeded(shape).stream()
                .flatMap(field -> mapper.sourcesOf(field).stream())
                .distinct()
                .toList();
        rules.checkLogsOldValues(invalidated, "An 'invalidate' output must know a row's old key");
    }

    /**
     * Unless whole old rows are logged, an update that leaves the logged columns alone comes with no old values at all.
     */
    private void checkFilterOfStream(List<RowShape.Field> inputs, RowShape shape) {
        List<Column> read = inputs.stream().map(RowShape.Field::column).toList();
        List<Column> needed = TableFit.keyColumns(shape).containsAll(read)
                ? read
                : Stream.concat(read.stream(), table.schema().columns().stream().filter(Column::logged))
                        .distinct()
                        .toList();
        rules.checkLogsOldValues(needed, "A stream with a 'where' must tell when a row starts or stops matching");
    }
}
