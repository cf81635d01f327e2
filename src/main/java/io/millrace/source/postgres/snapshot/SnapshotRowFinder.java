package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import io.millrace.source.RowFinder;
import io.millrace.source.RowFinder.RowQuery;
import io.millrace.source.postgres.catalog.PostgresTable;
import io.millrace.source.postgres.connection.PostgresConnections;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.sql.CopyGuard;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ObjIntConsumer;

/** Looks rows up in tables that its transaction has locked. */
final class SnapshotRowFinder implements RowFinder.InSnapshot {
    /** The finder is idle while its documents are written. The copy that it serves has its own standstill limit. */
    private static final Duration NO_STANDSTILL_LIMIT = Duration.ofDays(365);

    private final PostgresSession session;
    private final int rowLimit;
    private final Map<TableName, PostgresTable> tables = new HashMap<>();
    private final CopyGuard guard;

    SnapshotRowFinder(PostgresConnections server, PostgresSession session, List<TableName> names, int rowLimit) {
        this.session = session;
        this.rowLimit = rowLimit;
        names.forEach(name -> tables.computeIfAbsent(
                name, table -> SnapshotTableLock.lock(session, PostgresTable.require(session, table))));
        guard = PostgresLockProbe.guard(server, session, names.get(0), NO_STANDSTILL_LIMIT);
    }

    @Override
    public void find(RowQuery lookup, List<Row> values, ObjIntConsumer<Row> found) {
        PostgresTable table = Objects.requireNonNull(tables.get(lookup.schema().name()));
        try {
            new ValuesJoin(session, table, lookup.schema(), rowLimit).find(lookup, values, found);
        } catch (RuntimeException failure) {
            guard.close();
            guard.check();
            throw failure;
        }
    }

    @Override
    public void close() {
        guard.close();
    }
}
