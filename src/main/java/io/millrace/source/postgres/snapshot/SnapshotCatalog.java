package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.Position;
import io.millrace.model.change.TableName;
import io.millrace.source.Baseline;
import io.millrace.source.postgres.catalog.PostgresTable;
import io.millrace.source.postgres.catalog.Publication;
import io.millrace.source.postgres.catalog.Relation;
import io.millrace.source.postgres.connection.PostgresSession;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** The catalogue's state of some tables at one moment. The number of queries does not grow with the tables. */
record SnapshotCatalog(Map<TableName, PostgresTable> tables, Optional<Publication> publication, long horizon) {

    static SnapshotCatalog read(PostgresSession session, Collection<TableName> names, String publication) {
        return new SnapshotCatalog(
                PostgresTable.read(session, names),
                Publication.read(session, publication),
                PostgresBaseline.horizon(session));
    }

    /** The session must be in the same snapshot, since it reads a table that was not read with the others. */
    PostgresTable describe(PostgresSession session, TableName name) {
        PostgresTable known = tables.get(name);
        return known == null ? PostgresTable.require(session, name) : known;
    }

    PostgresBaseline state(PostgresTable table) {
        return PostgresBaseline.of(table, publication, horizon);
    }

    Map<TableName, Long> oids() {
        return tables.values().stream()
                .map(PostgresTable::relation)
                .collect(Collectors.toMap(Relation::name, Relation::oid));
    }

    static List<Long> emptyPartitions(PostgresSession session, Relation relation) {
        return !relation.isPartitioned()
                ? List.of()
                : session.query(
                        "SELECT oid FROM unnest(?::int8[]::oid[]) AS oid WHERE pg_relation_size(oid) = 0",
                        row -> row.getLong(1),
                        (Object) relation.leafOids());
    }

    /** @param empty the partitions that were found empty before the copy read any row of them */
    Baseline baseline(PostgresTable table, List<Long> empty, Position cut) {
        PostgresBaseline.AuditProgress progress = new PostgresBaseline.AuditProgress(cut, new TreeSet<>(empty));
        return new Baseline(
                table.relation().name(), state(table).with(horizon, progress).text());
    }
}
