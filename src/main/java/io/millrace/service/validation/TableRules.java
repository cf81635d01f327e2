package io.millrace.service.validation;

import static io.millrace.model.problem.Fix.set;

import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import io.millrace.source.Catalog;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks what an entity needs of its table, so that no two rows share a key and every delete finds its key. */
public final class TableRules {
    private static final Fix.Part COPY_ONLY = set("snapshotOnly", true);

    private final Catalog catalog;
    private final Table table;

    public TableRules(Catalog catalog, Table table) {
        this.catalog = catalog;
        this.table = table;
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
                            catalog.howToRead(table, hidden))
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
                    table.uniqueKeys().isEmpty()
                            ? Fix.of("Add such an index, or {}.", COPY_ONLY)
                            : Fix.of(
                                    "Add such an index, {}, or {}.",
                                    set("keyMapping.keys", names(defaultKey())),
                                    COPY_ONLY));
        }
        if (!table.oldValues().containsAll(key)) {
            throw Refusal.invalid(
                    "A delete in " + name() + " does not carry the key " + names(key)
                            + ", so the row would stay in Redis.",
                    orLogOldValues(COPY_ONLY, key));
        }
        if (!table.oldValues().containsAll(table.identifying(key))) {
            throw Refusal.invalid(
                    "The primary key of " + name() + " is deferrable, so only whole old rows tell two rows apart.",
                    orLogOldValues(COPY_ONLY, table.identifying(key)));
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
                    Fix.run("Have the table's owner run:", catalog.howToLogOldValues(table, withKey)));
        }
    }

    void checkLogsOldRows(List<Column> used) {
        List<Column> needed = used.stream().filter(Column::logged).toList();
        if (!table.oldValues().containsAll(needed)) {
            throw Refusal.invalid(
                    "includeBeforeImage is set, but the log does not carry the old rows of " + name() + ".",
                    orLogOldValues(
                            set("includeBeforeImage", false), table.schema().columns()));
        }
    }

    private Fix orLogOldValues(Fix.Part otherWay, List<Column> columns) {
        return Fix.of("{},", otherWay)
                .then(Fix.run("or have the table's owner run:", catalog.howToLogOldValues(table, columns)));
    }

    private String name() {
        return table.schema().name().toString();
    }

    private static String names(List<Column> columns) {
        return columns.stream().map(Column::name).collect(Collectors.joining(", ", "(", ")"));
    }
}
