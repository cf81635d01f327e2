package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.Column;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowLimit;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Transaction;
import io.millrace.source.RowFinder.RowQuery;
import io.millrace.source.Source;
import io.millrace.source.postgres.catalog.PostgresTableCache;
import io.millrace.source.postgres.catalog.TransactionIds;
import io.millrace.source.postgres.connection.CopyStream;
import io.millrace.source.postgres.connection.PostgresConnections;
import io.millrace.source.postgres.connection.PostgresException;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.postgres.value.CellReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.ObjIntConsumer;

/** Reads rows as they are now. */
public final class PostgresRowFetcher {

    private final PostgresConnections server;
    private final int rowLimit;
    private final PostgresTableCache tables = new PostgresTableCache();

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
                    return fetch(session, schema, keyCells, rows);
                });
    }

    public void find(RowQuery lookup, List<Row> values, ObjIntConsumer<Row> found) {
        TableName name = lookup.schema().name();
        read(name, session -> {
            new LookupQuery(tables.require(session, name), lookup).run(session, rowLimit, values, found);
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
            tables.forget(table);
            throw failure;
        }
    }

    private List<Row> fetch(PostgresSession session, TableSchema schema, List<Integer> keyCells, List<Row> rows) {
        ValuesJoin join = new ValuesJoin(
                tables.require(session, schema.name()),
                schema,
                new CellReader(session.encoding(), new RowLimit(rowLimit)));
        List<Column> key = keyCells.stream().map(schema.columns()::get).toList();
        List<Row> found = new ArrayList<>(Collections.nCopies(rows.size(), Row.NONE));
        if (!key.stream().allMatch(join::has)) {
            return found;
        }
        CopyStream stream = session.copy(join.statement(key, keyCells, rows, "ORDER BY k.column1"), rowLimit);
        long bytes = 0;
        while (!stream.hasEnded()) {
            if (stream.next(true)) {
                bytes += stream.isOversized() ? rowLimit : stream.data().remaining();
                int index = ValuesJoin.index(stream.data());
                found.set(index, join.row(stream));
                if (bytes >= Source.FETCH_BYTES) {
                    // Hanging up is the only way to keep the rest from being sent.
                    session.close();
                    return found.subList(0, index + 1);
                }
            } else {
                stream.failIfSilentFor(PostgresSession.READ_TIMEOUT);
            }
        }
        return found;
    }
}
