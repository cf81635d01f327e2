package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.Column;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowLimit;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.problem.Problem;
import io.millrace.source.RowFinder.RowQuery;
import io.millrace.source.postgres.catalog.PostgresTable;
import io.millrace.source.postgres.connection.CopyStream;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.postgres.value.CellReader;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/** One {@link RowQuery}, in whatever transaction the session is in. */
record LookupQuery(PostgresTable table, RowQuery lookup) {

    void run(PostgresSession session, int rowLimit, List<Row> values, ObjIntConsumer<Row> found) {
        if (values.isEmpty()) {
            return;
        }
        ValuesJoin join =
                new ValuesJoin(table, lookup.schema(), new CellReader(session.encoding(), new RowLimit(rowLimit)));
        CopyStream stream = session.copy(statement(join, values), rowLimit);
        while (!stream.hasEnded()) {
            if (stream.next(true)) {
                int index = ValuesJoin.index(stream.data());
                found.accept(join.row(stream), index);
            } else {
                stream.failIfSilentFor(PostgresSession.READ_TIMEOUT);
            }
        }
    }

    private String statement(ValuesJoin join, List<Row> values) {
        lookup.by().forEach(column -> require(join, column));
        StringJoiner order = new StringJoiner(", ", "ORDER BY ", " ").setEmptyValue("");
        for (Embed.Order each : lookup.order()) {
            require(join, each.column());
            order.add(join.name(each.column()) + (each.descending() ? " DESC" : ""));
        }
        List<Integer> cells = IntStream.range(0, lookup.by().size()).boxed().toList();
        return join.statement(lookup.by(), cells, values, order + "LIMIT " + lookup.limit());
    }

    private void require(ValuesJoin join, Column column) {
        if (!join.has(column)) {
            throw new Problem(
                            Problem.Code.SOURCE_TABLE,
                            "Rows of " + lookup.schema().name() + " are found or sorted by the column '" + column.name()
                                    + "', which is gone or has another type.",
                            "If this does not clear by itself, save the entity again with columns that fit.")
                    .exception();
        }
    }
}
