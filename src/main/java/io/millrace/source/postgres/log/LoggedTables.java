package io.millrace.source.postgres.log;

import io.millrace.model.change.Position;
import io.millrace.model.change.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The tables that one stream has described. It reports their names and partitions as {@link ObservedTables}.
 *
 * <p>The server describes a partitioned table anew only when one of its partitions is altered, so after a rename it may
 * go on using the old name for good. Such a table therefore goes by the name under which its id is followed.
 */
final class LoggedTables {
    private final TupleLayout.Resolver resolver;
    private final ObservedTables sightings;
    private final Map<Integer, Entry> tables = new HashMap<>();
    /** The descriptions since the last change. A partition's comes right before the first change in it. */
    private final List<RelationMessage> fresh = new ArrayList<>();

    private int followedVersion;

    LoggedTables(TupleLayout.Resolver resolver, ObservedTables sightings) {
        this.resolver = resolver;
        this.sightings = sightings;
    }

    void describe(RelationMessage relation) {
        Entry entry = tables.computeIfAbsent((int) relation.oid(), oid -> new Entry(relation, resolver));
        entry.logged = relation;
        entry.describeAs(relation.name());
        fresh.add(relation);
    }

    /** The log names a domain's base type in its place, and leaves the schema of a built-in type empty. */
    void describeType(long oid, String schema, String name) {
        if (schema.isEmpty()) {
            resolver.noteBaseType(oid, name);
        }
    }

    /** Call it when a transaction begins, so that tables which are followed since the last one get their names. */
    void begin() {
        int version = sightings.followedVersion();
        if (version != followedVersion) {
            followedVersion = version;
            for (Entry entry : tables.values()) {
                TableName earlier = entry.name;
                if (entry.partitioned && rename(entry)) {
                    sightings.noteName(entry.logged.oid(), earlier, entry.lastChange);
                }
            }
        }
    }

    void truncated(int table, long transaction, Position at) {
        sightings.noteTruncate(Integer.toUnsignedLong(table), transaction, at);
        fresh.forEach(relation -> sightings.noteName(relation.oid(), relation.name(), at));
        fresh.clear();
    }

    /** The table of the change at that position. */
    LoggedTable changed(int table, long transaction, Position at) {
        Entry entry = tables.get(table);
        if (entry == null) {
            throw new IllegalArgumentException("A change is of a table that the log has not described.");
        }
        entry.lastChange = at;
        if (!fresh.isEmpty()) {
            long oid = entry.logged.oid();
            long last = fresh.get(fresh.size() - 1).oid();
            if (last != oid) {
                sightings.notePartition(oid, last, transaction, at);
                entry.partitioned = true;
                rename(entry);
            }
            sightings.noteName(oid, entry.name, at);
            fresh.clear();
        }
        return entry.table;
    }

    private boolean rename(Entry entry) {
        TableName name = sightings.followedName(entry.logged.oid(), entry.logged.name());
        boolean other = !name.equals(entry.name);
        if (other) {
            entry.describeAs(name);
        }
        return other;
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
