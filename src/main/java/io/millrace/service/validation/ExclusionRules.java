package io.millrace.service.validation;

import io.millrace.engine.route.RetiredExclusions;
import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.ColumnTrace;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.ColumnSpec;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.RouteSpec;
import io.millrace.transform.ColumnMapper;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Keeps an excluded column out of Redis when an entity is saved again after the column has been renamed. */
record ExclusionRules(Pipeline pipeline, RetiredExclusions retired) {

    /**
     * Returns what this pipeline's entities, and deleted ones, know of the table's excluded columns. A trace is also
     * found by its table's id, since the table may have been renamed.
     */
    List<ColumnTrace> formerTraces(EntitySpec spec, TableSchema table) {
        if (spec.allRoutes().stream()
                .allMatch(route -> route.selection().exclude().isEmpty())) {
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

    /**
     * Returns the trace to go on with if the table has lost an excluded column, and no trace has seen where it went.
     * The log may still explain that, but only to a trace of the same exclusions, so any other save is refused.
     */
    static Optional<ColumnTrace> traceAwaitingLog(List<String> exclude, List<ColumnTrace> traces, TableSchema table) {
        for (String name : exclude) {
            List<ColumnTrace> knowing =
                    traces.stream().filter(trace -> trace.hasExcluded(name)).toList();
            if (!knowing.isEmpty()
                    && knowing.stream()
                            .noneMatch(
                                    trace -> trace.at(table).suspectsFor(name).isEmpty())) {
                return Optional.of(knowing.stream()
                        .filter(trace -> table.lineage() != null
                                && trace.excluded().keySet().equals(Set.copyOf(exclude)))
                        .findFirst()
                        .orElseThrow(
                                () -> untraced(name, knowing.get(0).at(table).suspectsFor(name), table)));
            }
        }
        return Optional.empty();
    }

    private static RuntimeException untraced(String name, List<Column> suspects, TableSchema table) {
        return Refusal.invalid(
                "'exclude' names " + Refusal.quote(name) + ", which " + table.name() + " no longer has. Any of "
                        + suspects.stream().map(Column::name).toList() + " may be the same under another name.",
                "Give 'exclude' the names that the table has now, in an entity of its own if a pattern matches it."
                        + " Or let the entity run as it was saved until it has caught up, and then save it again.");
    }

    /**
     * Refuses a pattern that excludes or renames a column that none of its tables has, which is likely a typo. A
     * document may go on excluding a name that one of them has had.
     */
    void checkSomeTableHas(EntityDraft draft, List<Table> matches) {
        ColumnSpec selection = draft.spec().route().selection();
        TableName pattern = draft.table().name();
        for (String column : Stream.concat(selection.exclude().stream(), selection.rename().keySet().stream())
                .toList()) {
            if (matches.stream()
                            .allMatch(table -> ColumnResolver.column(column, table.schema())
                                    .isEmpty())
                    && !(draft.form() == EntityDraft.Form.DOCUMENT
                            && matches.stream()
                                    .flatMap(table -> formerTraces(draft.spec(), table.schema()).stream())
                                    .anyMatch(trace -> trace.hasExcluded(column)))) {
                throw Refusal.invalid(
                        "No table that " + pattern + " matches has a column " + Refusal.quote(column) + ".",
                        "Correct its name in 'exclude' or 'rename'.");
            }
        }
    }

    /**
     * A pattern may exclude columns that some of its tables lack. But a column that a table has lost since it was saved
     * may have been renamed, and saving the pattern again must not let it in. This check covers the mappings that have
     * no trace to say where the column went.
     */
    static void checkStillHold(RouteSpec pattern, Entity saved, TableSchema table) {
        List<String> before = saved.savedColumns().stream()
                .map(column -> column.column().name())
                .toList();
        List<String> exclude = pattern.selection().exclude();
        List<String> gone = exclude.stream()
                .filter(name -> before.contains(name) && table.column(name).isEmpty())
                .filter(name -> saved.routes().stream()
                        .noneMatch(each -> each.mapping().trace().hasExcluded(name)))
                .toList();
        List<String> suspects = gone.isEmpty()
                ? List.of()
                : saved.routes().stream()
                        .flatMap(each -> new ColumnMapper(each.mapping().tracing(table), table).unwritten().stream())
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
