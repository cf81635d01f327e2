package io.millrace.service.validation;

import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import io.millrace.source.Catalog;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks what an entity needs of its table, so that no two rows share a key and every delete finds its key. */
public final class TableRules {
    private final Table table;
    private final Function<List<Column>, String> howToLog;

    /** @param howToLog gives the statements after which the log carries the old values of those columns */
    public TableRules(Table table, Function<List<Column>, String> howToLog) {
        this.table = table;
        this.howToLog = howToLog;
    }

    static TableRules of(Catalog catalog, Table table) {
        return new TableRules(table, columns -> catalog.howToLogOldValues(table, columns));
    }

    /**
     * Returns the first of these that the table has: a primary key that is not deferrable, a unique key that deletes
     * carry, any unique key, a deferrable primary key. The list is empty for a keyless table.
     */
    public List<Column> defaultKey() {
        if (table.uniqueKeys().stream().anyMatch(table.primaryKey()::containsAll)) {
            return table.primaryKey();
        }
        return table.uniqueKeys().stream()
                .filter(table.oldValues()::containsAll)
                .findFirst()
                .or(() -> table.uniqueKeys().stream().findFirst())
                .orElse(table.primaryKey());
    }

    /** A view has no log, and on a keyless table only a copy can tell whether the declared key repeats. */
    boolean canOnlyBeCopied(List<Column> key) {
        return table.kind() == Table.Kind.VIEW || (defaultKey().isEmpty() && !key.isEmpty());
    }

    public void checkReadable(List<Column> used) {
        List<Column> hidden = used.stream()
                .filter(column -> !table.details()
                        .get(table.schema().columns().indexOf(column))
                        .readable())
                .toList();
        if (!hidden.isEmpty()) {
            throw new Problem(
                            Problem.Code.PERMISSION,
                            "The source's account may not read " + names(hidden) + " of " + name() + ".",
                            "Grant it SELECT on " + name() + " and USAGE on the schema, or exclude those columns.")
                    .exception();
        }
    }

    public void checkFollowable(List<Column> key) {
        if (key.isEmpty()) {
            return;
        }
        if (!table.isUnique(key)) {
            throw Refusal.invalid(
                    "No unique, non-null, non-deferrable index of " + name() + " covers the key " + names(key)
                            + ", so two rows could share a key.",
                    "Add such an index"
                            + (table.uniqueKeys().isEmpty() ? "" : ", set keyMapping.keys to " + names(defaultKey()))
                            + ", or set snapshotOnly.");
        }
        if (!table.oldValues().containsAll(key)) {
            throw Refusal.invalid(
                    "A delete in " + name() + " does not carry the key " + names(key)
                            + ", so the row would stay in Redis.",
                    "Set snapshotOnly, or have the table's owner run: " + howToLog.apply(key));
        }
        if (!table.oldValues().containsAll(table.identifying(key))) {
            throw Refusal.invalid(
                    "The primary key of " + name() + " is deferrable, so only whole old rows tell two rows apart.",
                    "Set snapshotOnly, or have the table's owner run: " + howToLog.apply(table.identifying(key)));
        }
    }

    /** @param need why the old values are needed, as the start of a sentence */
    void checkLogsOldValues(List<Column> columns, String need) {
        if (!columns.stream().allMatch(Column::logged)) {
            throw Refusal.invalid(
                    need + ", but the log never carries one of " + names(columns) + " of " + name()
                            + ", which is generated.",
                    "Use the columns from which it is generated.");
        }
        if (!table.oldValues().containsAll(columns)) {
            List<Column> withKey = Stream.concat(defaultKey().stream(), columns.stream())
                    .distinct()
                    .toList();
            throw Refusal.invalid(
                    need + ", but the log does not carry the old values of " + names(columns) + " of " + name() + ".",
                    "Have the table's owner run: " + howToLog.apply(withKey));
        }
    }

    void checkLogsOldRows(List<Column> used) {
        List<Column> needed = used.stream().filter(Column::logged).toList();
        if (!table.oldValues().containsAll(needed)) {
            throw Refusal.invalid(
                    "includeBeforeImage is set, but the log does not carry the old rows of " + name() + ".",
                    "Turn includeBeforeImage off, or have the table's owner run: "
                            + howToLog.apply(table.schema().columns()));
        }
    }

    private String name() {
        return table.schema().name().toString();
    }

    private static String names(List<Column> columns) {
        return columns.stream().map(Column::name).collect(Collectors.joining(", ", "(", ")"));
    }
}
