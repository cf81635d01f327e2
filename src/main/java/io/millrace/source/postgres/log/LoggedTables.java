package io.millrace.source.postgres.log;

import io.millrace.model.change.Position;
import io.millrace.model.change.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Holds the tables that one stream has described, and reports their names and partitions to {@link ObservedTables}.
 *
 * <p>The server describes a partitioned table again only when one of its partitions is altered, so after a rename it
 * may keep the old name for ever. Such a table therefore gets the name under which its id is followed.
 */
final class LoggedTables {
    private final TupleLayout.Resolver resolver;
    private final ObservedTables observed;
    private final Map<Integer, Entry> tables = new HashMap<>();
    /** These arrived since the last change. A partition is described right before the first change in it. */
    private final List<RelationMessage> newDescriptions = new ArrayList<>();

    private int followedVersion;

    LoggedTables(TupleLayout.Resolver resolver, ObservedTables observed) {
        this.resolver = resolver;
        this.observed = observed;
    }

    void describe(RelationMessage relation) {
        Entry entry = tables.computeIfAbsent((int) relation.oid(), oid -> new Entry(relation, resolver));
        entry.logged = relation;
        entry.describeAs(relation.name());
        newDescriptions.add(relation);
    }

    /** For a domain, the log gives the name of the base type. The schema of a built-in type is empty. */
    void describeType(long oid, String schema, String name) {
        if (schema.isEmpty()) {
            resolver.noteBaseType(oid, name);
        }
    }

    /** Call this when a transaction begins, so that newly followed tables get their names. */
    void begin() {
        int version = observed.followedVersion();
        if (version != followedVersion) {
            followedVersion = version;
            for (Entry entry : tables.values()) {
                TableName earlier = entry.name;
                if (entry.partitioned && rename(entry)) {
                    observed.noteName(entry.logged.oid(), earlier, entry.lastChange);
                }
            }
        }
    }

    void truncated(int table, long transaction, Position at) {
        observed.noteTruncate(Integer.toUnsignedLong(table), transaction, at);
        newDescriptions.forEach(relation -> observed.noteName(relation.oid(), relation.name(), at));
        newDescriptions.clear();
    }

    /** Records a change at that position, and returns its table. */
    LoggedTable changed(int table, long transaction, Position at) {
        Entry entry = tables.get(table);
        if (entry == null) {
            throw new IllegalArgumentException("A change is of a table that the log has not described.");
        }
        entry.lastChange = at;
        if (!newDescriptions.isEmpty()) {
            long oid = entry.logged.oid();
            long last = newDescriptions.get(newDescriptions.size() - 1).oid();
            if (last != oid) {
                observed.notePartition(oid, last, transaction, at);
                entry.partitioned = true;
                rename(entry);
            }
            observed.noteName(oid, entry.name, at);
            newDescriptions.clear();
        }
        return entry.table;
    }

    private boolean rename(Entry entry) {
        TableName name = observed.followedName(entry.logged.oid(), entry.logged.name());
        boolean changed = !name.equals(entry.name);
        if (changed) {
            entry.describeAs(name);
        }
        return changed;
    }

    private static final class Entry {
        private final LoggedTable table;
        private RelationMessage logged;
        private TableName name;
        private boolean partitioned;
        private Position lastChange = Position.START;

        Entry(RelationMessage relation, TupleLayout.Resolver resolver) {
            table = new LoggedTable(relation, resolver);
            logged = relation;
            name = relation.name();
        }

        void describeAs(TableName newName) {
            name = newName;
            table.describe(new RelationMessage(logged.oid(), newName, logged.fields()));
        }
    }
}
