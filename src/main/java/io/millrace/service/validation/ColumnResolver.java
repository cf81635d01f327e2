package io.millrace.service.validation;

import io.millrace.model.change.Column;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.ColumnTrace;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Names;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.ColumnSpec;
import io.millrace.service.spec.Refusals;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Resolves the column names that a user gave against a table, which gives a {@link Mapping}.
 *
 * @param keep empty for all but the excluded ones
 * @param keys empty for the table's own key
 * @param excludes whether the user gave an exclusion, even if the table has no column for it
 */
record ColumnResolver(
        List<String> keep, List<String> exclude, Map<String, String> rename, List<String> keys, boolean excludes) {

    private static final String KEYS = "keyMapping.keys";

    ColumnResolver(ColumnSpec selection, List<String> keys) {
        this(
                selection.kept(),
                selection.exclude(),
                selection.rename(),
                keys,
                !selection.exclude().isEmpty());
    }

    /**
     * Replaces an excluded name that the table has lost with the names of the columns that may be that one now. A trace
     * that has not seen the loss is not asked, because it would name columns of which the user was never warned.
     */
    ColumnResolver withPresentNames(List<ColumnTrace> traces, TableSchema table) {
        Set<String> names = new LinkedHashSet<>(exclude);
        for (String name : exclude) {
            for (ColumnTrace trace : traces) {
                if (table.column(name).isEmpty() && trace.hasExcluded(name)) {
                    names.remove(name);
                    if (trace.at(table).suspectsFor(name).isEmpty()) {
                        trace.at(table).successorsOf(name).forEach(column -> names.add(column.name()));
                    }
                }
            }
        }
        return names.equals(Set.copyOf(exclude))
                ? this
                : new ColumnResolver(keep, List.copyOf(names), rename, keys, excludes);
    }

    /** Drops the excluded and renamed columns that a table lacks, since not every table of a pattern needs them all. */
    ColumnResolver narrowedTo(TableSchema table) {
        Map<String, String> present = new HashMap<>(rename);
        present.keySet().removeIf(name -> column(name, table).isEmpty());
        return new ColumnResolver(
                keep,
                exclude.stream().filter(name -> column(name, table).isPresent()).toList(),
                present,
                keys,
                excludes);
    }

    Mapping applyTo(TableSchema table, List<Column> defaultKey) {
        if (!keep.isEmpty() && excludes) {
            throw Refusal.invalid("Both 'columns' and 'exclude' are given.", "Give only one of them.");
        }
        Refusals.checkAll(
                () -> find("exclude", exclude, table),
                () -> find("columns", keep, table),
                () -> find("rename", List.copyOf(rename.keySet()), table),
                () -> find(KEYS, keys, table));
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
        return excludes && table.id() == TableSchema.NO_ID ? mapping.listingTheRest(table) : mapping;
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
        Refusals refusals = new Refusals();
        List<Column> columns = new ArrayList<>();
        for (String name : names) {
            Optional<Column> column = field.equals(KEYS) ? table.column(name) : column(name, table);
            refusals.checkAt(field, () -> columns.add(column.orElseThrow(() -> unknown(field, name, table))));
        }
        refusals.throwIfAny();
        return columns;
    }

    /** A MongoDB document may have any field, so any name is taken but a path, which would exclude nothing. */
    static Optional<Column> column(String name, TableSchema table) {
        boolean mayBeMember = table.columns().stream().anyMatch(Column::spreads) && !name.contains(".");
        return table.column(name).or(() -> mayBeMember ? Optional.of(Column.member(name)) : Optional.empty());
    }

    static RuntimeException unknown(String field, String name, TableSchema table) {
        return Refusal.invalid(
                "'" + field + "' names " + Refusal.quote(name) + ", which is no column of " + table.name() + ".",
                table.columns().stream().anyMatch(Column::spreads)
                        ? "Name only top-level fields, and keep a document's own key."
                        : Refusal.suggest(
                                name, table.columns().stream().map(Column::name).toList()));
    }
}
