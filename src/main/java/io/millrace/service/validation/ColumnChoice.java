package io.millrace.service.validation;

import io.millrace.model.change.Column;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.ColumnTrace;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Route;
import io.millrace.model.problem.Refusal;
import io.millrace.transform.ColumnMapper;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A {@link Mapping} by the names of the source's columns.
 *
 * @param keep none for all but the excluded ones
 * @param keys none for the table's own key
 */
public record ColumnChoice(List<String> keep, List<String> exclude, Map<String, String> rename, List<String> keys) {
    private static final String KEYS = "keyMapping.keys";

    static final ColumnChoice DEFAULT = new ColumnChoice(List.of(), List.of(), Map.of(), List.of());

    /** A choice that gives the same mapping again. */
    public static ColumnChoice of(Mapping mapping) {
        Map<String, String> rename = new LinkedHashMap<>();
        mapping.renames().forEach(each -> rename.put(each.column().name(), each.to()));
        List<String> listed = mapping.listed().stream().map(Column::name).toList();
        boolean keeps = mapping.selection() == Mapping.Selection.ONLY_LISTED;
        return new ColumnChoice(
                keeps ? listed : List.of(),
                keeps ? List.of() : listed,
                rename,
                mapping.keys().stream().map(Column::name).toList());
    }

    /** What a saved route writes, with every column named. */
    public static ColumnChoice spelledOut(Entity entity, Route route) {
        RowShape shape = ColumnMapper.savedShape(entity, route);
        List<RowShape.Field> columns = shape.fields().stream()
                .filter(field -> field.cell() < entity.savedColumns().size())
                .toList();
        Map<String, String> rename = new HashMap<>();
        columns.stream()
                .filter(field -> !field.name().equals(field.column().name()))
                .forEach(field -> rename.put(field.column().name(), field.name()));
        return new ColumnChoice(names(columns), List.of(), rename, names(shape.keys()));
    }

    /** The excluded and renamed columns. */
    Set<String> exceptions() {
        return Stream.concat(exclude.stream(), rename.keySet().stream()).collect(Collectors.toSet());
    }

    /** Replaces an excluded name that the table has lost with the names of the columns that may be that one now. */
    ColumnChoice withPresentNames(List<ColumnTrace> traces, TableSchema table) {
        Set<String> names = new LinkedHashSet<>(exclude);
        for (String name : exclude) {
            for (ColumnTrace trace : traces) {
                if (table.column(name).isEmpty() && trace.hasExcluded(name)) {
                    names.remove(name);
                    trace.successorsOf(name, table).forEach(column -> names.add(column.name()));
                }
            }
        }
        return names.equals(Set.copyOf(exclude)) ? this : new ColumnChoice(keep, List.copyOf(names), rename, keys);
    }

    /** For one of a pattern's tables, which need not have every excluded or renamed column. */
    ColumnChoice narrowedTo(TableSchema table) {
        Map<String, String> present = new HashMap<>(rename);
        present.keySet().removeIf(name -> column(name, table).isEmpty());
        return new ColumnChoice(
                keep,
                exclude.stream().filter(name -> column(name, table).isPresent()).toList(),
                present,
                keys);
    }

    Mapping applyTo(TableSchema table, List<Column> defaultKey) {
        if (!keep.isEmpty() && !exclude.isEmpty()) {
            throw Refusal.invalid("Both 'columns' and 'exclude' are given.", "Give only one of them.");
        }
        List<Column> listed = keep.isEmpty() ? find("exclude", exclude, table) : find("columns", keep, table);
        if (table.columns().stream().anyMatch(Column::spreads)
                && Set.copyOf(rename.values()).size() < rename.size()) {
            throw Refusal.invalid("'rename' gives two fields of " + table.name() + " one name.", "Give each its own.");
        }
        List<Mapping.Rename> renames = find("rename", List.copyOf(rename.keySet()), table).stream()
                .sorted(Comparator.comparing(Column::name))
                .map(column -> rename(column, listed))
                .toList();
        Mapping mapping = new Mapping(
                        table.id(),
                        keep.isEmpty() ? Mapping.Selection.ALL_BUT_LISTED : Mapping.Selection.ONLY_LISTED,
                        listed,
                        renames,
                        keys.isEmpty() ? defaultKey : find(KEYS, keys, table))
                .tracing(table);
        return !exclude.isEmpty() && table.id() == TableSchema.NO_ID ? mapping.listingTheRest(table) : mapping;
    }

    private Mapping.Rename rename(Column column, List<Column> listed) {
        if (listed.contains(column) == keep.isEmpty()) {
            throw Refusal.invalid(
                    "'rename' names the column '" + column.name() + "', which is not written.",
                    "Write the column, or take it out of 'rename'.");
        }
        return new Mapping.Rename(
                column, Names.checked("rename." + column.name(), rename.getOrDefault(column.name(), "")));
    }

    private static List<Column> find(String field, List<String> names, TableSchema table) {
        if (Set.copyOf(names).size() < names.size()) {
            throw Refusal.invalid("'" + field + "' names a column of " + table.name() + " twice.", "Name each once.");
        }
        return names.stream()
                .map(name -> (field.equals(KEYS) ? table.column(name) : column(name, table))
                        .orElseThrow(() -> unknown(field, name, table)))
                .toList();
    }

    /** A document may have any field, so its names are taken on trust. A path is not: it would exclude nothing. */
    static Optional<Column> column(String name, TableSchema table) {
        boolean mayBeMember = table.columns().stream().anyMatch(Column::spreads) && !name.contains(".");
        return table.column(name).or(() -> mayBeMember ? Optional.of(Column.member(name)) : Optional.empty());
    }

    private static RuntimeException unknown(String field, String name, TableSchema table) {
        return Refusal.invalid(
                "'" + field + "' names " + Refusal.quote(name) + ", which is no column of " + table.name() + ".",
                table.columns().stream().anyMatch(Column::spreads)
                        ? "Name only top-level fields, and keep a document's own key."
                        : Refusal.suggest(
                                name, table.columns().stream().map(Column::name).toList()));
    }

    private static List<String> names(List<RowShape.Field> fields) {
        return fields.stream().map(field -> field.column().name()).toList();
    }
}
