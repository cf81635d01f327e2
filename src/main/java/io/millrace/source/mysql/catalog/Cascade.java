package io.millrace.source.mysql.catalog;

import io.millrace.model.change.TableName;
import io.millrace.source.mysql.connection.MysqlSession;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A foreign key path by which a change to one table changes another. The binlog does not record the child's changes.
 *
 * @param onDelete whether a delete in the ancestor cascades
 * @param onUpdateOf the ancestor's column whose update cascades; empty if none does
 */
public record Cascade(TableName ancestor, TableName child, boolean onDelete, String onUpdateOf) {
    private static final Pattern ON_DELETE = Pattern.compile("ON DELETE (CASCADE|SET)");
    private static final Pattern ON_UPDATE = Pattern.compile("ON UPDATE (CASCADE|SET)");

    private record Reference(String constraint, TableName parent, String column) {}

    /** Returns every cascade that reaches one of the tables, directly or through other tables. */
    public static Set<Cascade> reaching(MysqlSession session, Collection<TableName> tables) {
        Map<TableName, List<Cascade>> direct = new HashMap<>();
        Set<TableName> asked = new HashSet<>();
        Set<TableName> next = new HashSet<>(tables);
        while (asked.addAll(next)) {
            List<Cascade> found = direct(session, next);
            next.clear();
            for (Cascade cascade : found) {
                direct.computeIfAbsent(cascade.child(), child -> new ArrayList<>())
                        .add(cascade);
                next.add(cascade.ancestor());
            }
            next.removeAll(asked);
        }
        Set<Cascade> all = new HashSet<>();
        for (TableName table : tables) {
            Queue<Cascade> steps = new ArrayDeque<>(direct.getOrDefault(table, List.of()));
            for (Cascade step = steps.poll(); step != null; step = steps.poll()) {
                if (all.add(new Cascade(step.ancestor(), table, step.onDelete(), step.onUpdateOf()))) {
                    steps.addAll(direct.getOrDefault(step.ancestor(), List.of()));
                }
            }
        }
        return all;
    }

    private static List<Cascade> direct(MysqlSession session, Set<TableName> children) {
        Map<TableName, List<Reference>> references = MysqlTables.select(
                session,
                children,
                "CONSTRAINT_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME"
                        + " FROM information_schema.KEY_COLUMN_USAGE WHERE %s AND REFERENCED_TABLE_NAME IS NOT NULL",
                row -> new Reference(
                        row.getString(3), new TableName(row.getString(4), row.getString(5)), row.getString(6)));
        ForeignKeyRules rules = new ForeignKeyRules(session, references.keySet());
        List<Cascade> cascades = new ArrayList<>();
        references.forEach((child, columns) -> {
            for (Reference reference : columns) {
                String rule = rules.of(child, reference.constraint());
                boolean onDelete = ON_DELETE.matcher(rule).find();
                boolean onUpdate = ON_UPDATE.matcher(rule).find();
                if (onDelete || onUpdate) {
                    cascades.add(new Cascade(reference.parent(), child, onDelete, onUpdate ? reference.column() : ""));
                }
            }
        });
        return cascades;
    }
}
