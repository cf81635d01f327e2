package io.millrace.source.mysql.log;

import io.millrace.model.change.TableName;
import io.millrace.source.mysql.binlog.LayoutChanges;
import io.millrace.source.mysql.binlog.LoggedStatement;
import io.millrace.source.mysql.catalog.EnumLabels;
import io.millrace.source.mysql.catalog.MysqlTable;
import io.millrace.source.mysql.catalog.MysqlTables;
import io.millrace.source.mysql.connection.MysqlConnections;
import io.millrace.source.mysql.flavor.Flavor;
import io.millrace.source.mysql.log.LayoutHistory.Origin;
import io.millrace.source.mysql.log.LayoutHistory.Version;
import io.millrace.source.mysql.value.MysqlColumn;
import io.millrace.source.mysql.value.TableLayout;
import io.millrace.source.mysql.value.UnknownLabelException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Knows which columns each table had in each transaction. By default the binlog has no names, and the catalogue shows only
 * today's. So a table's layout is first taken from the catalogue, and then carried through each statement that changes it. The
 * catalogue has the last word wherever no later statement has changed the table. All names are folded.
 */
final class LayoutTracker {
    /** Tables that are not followed are tracked too, since an online migration builds one and then swaps it in. */
    private static final int MOST_UNFOLLOWED = 64;

    private final MysqlConnections server;
    private final Flavor flavor;
    private final MysqlSourceState memory;

    LayoutTracker(MysqlConnections server, Flavor flavor, MysqlSourceState memory) {
        this.server = server;
        this.flavor = flavor;
        this.memory = memory;
    }

    LayoutHistory of(TableName table) {
        return memory.layouts().getOrDefault(table, new LayoutHistory(table, List.of()));
    }

    /**
     * Takes from the catalogue the layout of each table that is new here, or that has another one than the log has led to.
     *
     * @param recent what the catalogue showed a moment ago, which saves a look at the tables that it agrees on
     * @return whether any layout was taken
     */
    synchronized boolean keep(FollowedTables followed, Map<TableName, MysqlTable> recent) {
        List<TableName> doubtful = followed.described().stream()
                .filter(table -> {
                    MysqlTable description = recent.get(followed.spelled(table));
                    TableLayout latest = of(table).latest().layout();
                    return description == null ? !latest.known() : !latest.matches(description.layout());
                })
                .toList();
        Map<TableName, TableLayout> shown = look(doubtful);
        shown.entrySet()
                .removeIf(entry -> !entry.getValue().known()
                        || of(entry.getKey()).latest().layout().matches(entry.getValue()));
        if (shown.isEmpty()) {
            return false;
        }
        long now = server.read(flavor::executed).count();
        List<LayoutHistory> changed = new ArrayList<>();
        shown.forEach((table, layout) -> {
            LayoutHistory history = of(table);
            Origin origin = history.latest().layout().known() ? Origin.UNEXPLAINED : Origin.CATALOGUE;
            long since =
                    memory.seenByEarlierRelease(followed.spelled(table), layout).orElse(now);
            changed.add(history.then(new Version(since + 1, layout, origin)));
        });
        save(changed, followed);
        return true;
    }

    /**
     * Finds the tables whose columns were changed with {@code sql_log_bin = 0}, so that some rows may have been misread.
     *
     * @param passed the number of a transaction that has been read to its end
     * @return for each, the number of the last transaction before the change was seen
     */
    synchronized Map<TableName, Long> changedUnlogged(FollowedTables followed, long passed) {
        Map<TableName, Long> found = new HashMap<>();
        for (LayoutHistory history : memory.layouts().values()) {
            Version latest = history.latest();
            if (latest.origin() == Origin.UNEXPLAINED && latest.from() <= passed + 1) {
                found.put(followed.spelled(history.table()), latest.from() - 1);
            }
        }
        return found;
    }

    /**
     * Carries the layouts through the statement of that transaction.
     *
     * @param awaitVisible returns once the catalogue shows that transaction
     * @param changedLater looks ahead in the log for another statement that changes a table
     * @return the tables whose earlier rows were read by a layout that has now proved wrong
     */
    synchronized Set<TableName> apply(
            LoggedStatement statement,
            long transaction,
            FollowedTables followed,
            Runnable awaitVisible,
            Predicate<TableName> changedLater) {
        Set<TableName> described = followed.described();
        Set<String> schemas = new HashSet<>();
        described.forEach(table -> schemas.add(table.schema()));
        Map<TableName, TableLayout> derived = new LayoutChanges(
                        statement,
                        followed.nameCase(),
                        table -> of(table).before(transaction).layout(),
                        flavor.storesJsonAsText(),
                        schema -> schemas.contains(schema) ? defaultCharacterSet(schema) : "")
                .among(memory.layouts().keySet());
        derived.entrySet().removeIf(entry -> {
            TableName table = entry.getKey();
            boolean matters = described.contains(table)
                    || memory.layouts().containsKey(table)
                    || (schemas.contains(table.schema()) && entry.getValue().known());
            // What an earlier reading of this statement found stands, since the catalogue has only moved on since.
            return !matters || of(table).at(transaction).isOfStatement(transaction);
        });
        List<TableName> toConfirm =
                derived.keySet().stream().filter(described::contains).toList();
        if (!toConfirm.isEmpty()) {
            awaitVisible.run();
        }
        Map<TableName, TableLayout> shown = look(toConfirm);
        Set<TableName> misread = new HashSet<>();
        List<LayoutHistory> changed = new ArrayList<>();
        derived.forEach((table, layout) -> {
            TableLayout current = shown.getOrDefault(table, TableLayout.UNKNOWN);
            Version next = new Version(transaction, layout, Origin.DERIVED);
            if (current.known() && current.matches(layout)) {
                // Only the statement has the labels in full, and a later one may have changed the table's default.
                TableLayout both = current.withLabelsOf(layout);
                next = new Version(
                        transaction,
                        new TableLayout(both.attributes(), layout.characterSet(), layout.lineage()),
                        Origin.CONFIRMED);
            } else if (current.known() && !changedLater.test(table)) {
                next = new Version(transaction, current, Origin.CONFIRMED);
                Version earlier = of(table).before(transaction);
                if (layout.known() && earlier.layout().known() && earlier.origin() == Origin.DERIVED) {
                    misread.add(followed.spelled(table));
                }
            }
            changed.add(of(table).then(next));
        });
        save(changed, followed);
        return misread;
    }

    /**
     * Asks the server for a label that its catalogue does not show in full.
     *
     * @param changedLater looks ahead in the log for a statement that changes the table
     * @return whether the layout of that transaction now has it
     */
    synchronized boolean learn(
            TableName table,
            UnknownLabelException unknown,
            long transaction,
            FollowedTables followed,
            Predicate<TableName> changedLater) {
        Version version = of(table).at(transaction);
        Optional<MysqlColumn> learned = EnumLabels.complete(server, flavor, table, unknown.column(), unknown.index());
        if (learned.isEmpty() || changedLater.test(table)) {
            return false;
        }
        Version completed = new Version(version.from(), version.layout().with(learned.get()), version.origin());
        save(List.of(of(table).replace(version, completed)), followed);
        return !completed.equals(version);
    }

    private Map<TableName, TableLayout> look(Collection<TableName> tables) {
        Map<TableName, TableLayout> shown = new HashMap<>();
        if (!tables.isEmpty()) {
            server.read(session -> MysqlTables.of(session, tables))
                    .forEach((table, description) -> shown.put(table, description.layout()));
        }
        return shown;
    }

    private String defaultCharacterSet(String schema) {
        return server.read(session -> session.value(
                "SELECT MAX(DEFAULT_CHARACTER_SET_NAME) FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?",
                schema));
    }

    private void save(List<LayoutHistory> changed, FollowedTables followed) {
        if (changed.isEmpty()) {
            return;
        }
        Map<TableName, LayoutHistory> all = new HashMap<>(memory.layouts());
        changed.forEach(history -> all.put(history.table(), history));
        all.replaceAll((table, history) -> history.since(memory.identity().count()));
        Set<TableName> described = followed.described();
        all.values().stream()
                .filter(history -> !described.contains(history.table()))
                .sorted(Comparator.comparingLong(history -> -history.latest().from()))
                .skip(MOST_UNFOLLOWED)
                .toList()
                .forEach(history -> all.remove(history.table()));
        memory.keepLayouts(all.values());
    }
}
