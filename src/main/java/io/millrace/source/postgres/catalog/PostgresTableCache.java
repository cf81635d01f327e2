package io.millrace.source.postgres.catalog;

import io.millrace.model.change.TableName;
import io.millrace.source.postgres.connection.PostgresQuoting;
import io.millrace.source.postgres.connection.PostgresSession;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The columns of tables that are read for each batch of changes. One small query shows whether they are still right. */
public final class PostgresTableCache {
    private static final String VERSION = """
            SELECT coalesce(string_agg(concat_ws('/', attrelid, xmin), ' ' ORDER BY attnum), '')
            FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0
            """;

    private final Map<TableName, Entry> entries = new ConcurrentHashMap<>();

    /** Its keys and partitions may be out of date. */
    public PostgresTable require(PostgresSession session, TableName name) {
        String version = session.queryOne(VERSION, row -> row.getString(1), PostgresQuoting.table(name));
        Entry entry = entries.get(name);
        if (entry == null || !entry.version().equals(version)) {
            entry = new Entry(version, PostgresTable.require(session, name));
            entries.put(name, entry);
        }
        return entry.table();
    }

    /** For when a statement made from it failed: a column's type may have been renamed. */
    public void forget(TableName name) {
        entries.remove(name);
    }

    public void clear() {
        entries.clear();
    }

    private record Entry(String version, PostgresTable table) {}
}
