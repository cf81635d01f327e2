package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Transaction;
import io.millrace.source.RowFinder.RowQuery;
import io.millrace.source.postgres.catalog.PostgresTable;
import io.millrace.source.postgres.catalog.TransactionIds;
import io.millrace.source.postgres.connection.PostgresConnections;
import io.millrace.source.postgres.connection.PostgresException;
import io.millrace.source.postgres.connection.PostgresQuoting;
import io.millrace.source.postgres.connection.PostgresSession;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.ObjIntConsumer;

/** Reads the present state of rows, by key or for an embed, outside any snapshot. */
public final class PostgresRowFetcher {

    private static final String COLUMNS_VERSION = """
            SELECT coalesce(string_agg(concat_ws('/', attrelid, xmin), ' ' ORDER BY attnum), '')
            FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0
            """;

    private final PostgresConnections server;
    private final int rowLimit;
    private final Map<TableName, CachedTable> tables = new ConcurrentHashMap<>();

    public PostgresRowFetcher(PostgresConnections server, int rowLimit) {
        this.server = server;
        this.rowLimit = rowLimit;
    }

    public List<Row> fetch(TableSchema schema, List<Integer> keyCells, List<Row> rows, Transaction seenUpTo) {
        if (keyCells.isEmpty()) {
            throw new IllegalArgumentException("Rows of " + schema.name() + " cannot be found without a key");
        }
        return rows.isEmpty()
                ? List.of()
                : read(schema.name(), session -> {
                    TransactionIds.awaitVisible(session, List.of(seenUpTo.id()));
                    return join(session, schema).fetch(keyCells, rows);
                });
    }

    public void find(RowQuery lookup, List<Row> values, ObjIntConsumer<Row> found) {
        read(lookup.schema().name(), session -> {
            join(session, lookup.schema()).find(lookup, values, found);
            return true;
        });
    }

    public void forgetTypes() {
        tables.clear();
    }

    private <T> T read(TableName table, Function<PostgresSession, T> work) {
        try {
            return server.read(work);
        } catch (PostgresException failure) {
            // The cached description may be the cause, for example if a column's type has been renamed.
            tables.remove(table);
            throw failure;
        }
    }

    /** This runs for each batch of changes, so a table is described again only if its columns have changed. */
    private ValuesJoin join(PostgresSession session, TableSchema schema) {
        String version =
                session.queryOne(COLUMNS_VERSION, row -> row.getString(1), PostgresQuoting.table(schema.name()));
        CachedTable cached = tables.get(schema.name());
        if (cached == null || !cached.version().equals(version)) {
            cached = new CachedTable(version, PostgresTable.require(session, schema.name()));
            tables.put(schema.name(), cached);
        }
        return new ValuesJoin(session, cached.table(), schema, rowLimit);
    }

    private record CachedTable(String version, PostgresTable table) {}
}
