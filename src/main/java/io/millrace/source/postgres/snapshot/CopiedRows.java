package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowLimit;
import io.millrace.model.change.TableSchema;
import io.millrace.source.postgres.catalog.PostgresTable;
import io.millrace.source.postgres.connection.CopyStream;
import io.millrace.source.postgres.connection.PostgresQuoting;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.postgres.value.CellReader;
import io.millrace.source.postgres.value.CopyText;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The rows of a running {@code COPY}. */
record CopiedRows(CopyStream stream, CopyText text) {
    /** @param fromWhere the query's clauses after its columns */
    static CopiedRows of(
            PostgresSession session, PostgresTable table, TableSchema projection, String fromWhere, int rowLimit) {
        List<Integer> indexes = projection.columns().stream()
                .map(column -> table.indexOf(column, projection.id()))
                .toList();
        String columns = indexes.stream()
                .map(index ->
                        PostgresQuoting.identifier(table.attributes().get(index).name()))
                .collect(Collectors.joining(", "));
        return new CopiedRows(
                session.copy("SELECT " + columns + fromWhere, rowLimit),
                new CopyText(
                        indexes.stream().map(table.types()::get).toList(),
                        new CellReader(session.encoding(), new RowLimit(rowLimit))));
    }

    /** Returns null after the last row. */
    @Nullable
    Row next() {
        return stream.awaitNext() ? text.read(stream) : null;
    }
}
