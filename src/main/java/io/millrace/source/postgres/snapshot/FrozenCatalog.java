package io.millrace.source.postgres.snapshot;

import io.millrace.change.TableName;
import io.millrace.source.Baseline;
import io.millrace.source.postgres.catalog.Description;
import io.millrace.source.postgres.catalog.Publication;
import io.millrace.source.postgres.connection.Session;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;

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

    Baseline baseline(Description table) {
        return new Baseline(table.relation().name(), state(table).text());
    }
}
