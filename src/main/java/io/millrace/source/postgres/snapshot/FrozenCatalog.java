package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.Position;
import io.millrace.model.change.TableName;
import io.millrace.source.Baseline;
import io.millrace.source.postgres.catalog.Description;
import io.millrace.source.postgres.catalog.Publication;
import io.millrace.source.postgres.catalog.Relation;
import io.millrace.source.postgres.connection.Session;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** What the catalogue said of some tables at one moment. Reading it for a thousand takes as many queries as for one. */
record FrozenCatalog(Map<TableName, Description> tables, Optional<Publication> publication, long horizon) {

    static FrozenCatalog read(Session session, Collection<TableName> names, String publication) {
        return new FrozenCatalog(
                Description.read(session, names), Publication.read(session, publication), TableState.horizon(session));
    }

    /** @param session at the same moment, for a table that was not read with the others */
    Description describe(Session session, TableName name) {
        Description known = tables.get(name);
        return known == null ? Description.require(session, name) : known;
    }

    TableState state(Description table) {
        return TableState.of(table, publication, horizon);
    }

    Map<TableName, Long> oids() {
        return tables.values().stream()
                .map(Description::relation)
                .collect(Collectors.toMap(Relation::name, Relation::oid));
    }

    /** @param session at this moment, and with a lock on the table, so that a partition's file has all of its rows */
    Baseline baseline(Session session, Description table, Position cut) {
        Relation relation = table.relation();
        List<Long> empty = !relation.isPartitioned()
                ? List.of()
                : session.query(
                        "SELECT oid FROM unnest(?::int8[]::oid[]) AS oid WHERE pg_relation_size(oid) = 0",
                        row -> row.getLong(1),
                        (Object) relation.leaves().stream()
                                .mapToLong(Relation::oid)
                                .toArray());
        TableState.Judged judged = new TableState.Judged(cut, new TreeSet<>(empty));
        return new Baseline(relation.name(), state(table).with(horizon, judged).text());
    }
}
