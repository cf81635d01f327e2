package io.millrace.source.postgres.snapshot;

import static java.util.stream.Collectors.joining;

import io.millrace.model.change.Column;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.RowData;
import io.millrace.source.Baseline;
import io.millrace.source.Ranking;
import io.millrace.source.Snapshot;
import io.millrace.source.SortKey;
import io.millrace.source.postgres.catalog.PostgresTable;
import io.millrace.source.postgres.catalog.Relation;
import io.millrace.source.postgres.connection.CopyStream;
import io.millrace.source.postgres.connection.PostgresConnections;
import io.millrace.source.postgres.connection.PostgresException;
import io.millrace.source.postgres.connection.PostgresQuoting;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.sql.CopyGuard;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One {@code COPY} of a table that its transaction has locked. */
final class PostgresCopy implements Snapshot.TableCopy {
    /** A table with fewer rows is read quickly in any order, so it is not worth a look at its statistics. */
    private static final long FEW_ROWS = 100_000;

    /** Asks whether the index would jump between the pages of a table that the server's cache cannot hold. */
    private static final String SCATTERED = """
            SELECT coalesce(sum(c.relpages) > (SELECT setting::int8 FROM pg_settings WHERE name = 'shared_buffers')
                            AND sum(c.relpages) FILTER (WHERE abs(s.correlation) < 0.9) > sum(c.relpages) / 2, false)
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            LEFT JOIN pg_stats s
              ON s.schemaname = n.nspname AND s.tablename = c.relname AND s.attname = ?::name AND NOT s.inherited
            WHERE c.oid = ANY (?::int8[]::oid[])
            """;

    private final PostgresSession session;
    private final PostgresTable table;
    private final Position cut;
    private final TableName name;
    private final int rowLimit;
    private final Baseline baseline;
    private final long estimatedRows;
    private final CopyGuard guard;
    private final Consumer<PostgresSession> onFinished;
    private volatile boolean finished;
    private @Nullable CopiedRows reading;
    private @Nullable RuntimeException failed;

    /** @param onFinished gets the session back, if the copy is closed after its last row */
    PostgresCopy(
            PostgresConnections server,
            PostgresSession session,
            PostgresTable table,
            Position cut,
            Baseline baseline,
            int rowLimit,
            Consumer<PostgresSession> onFinished) {
        this.cut = cut;
        this.session = session;
        this.table = table;
        this.rowLimit = rowLimit;
        Relation relation = table.relation();
        name = relation.name();
        this.baseline = baseline;
        this.onFinished = onFinished;
        estimatedRows = session.queryOne(
                "SELECT sum(greatest(reltuples, 0)::int8) FROM pg_class WHERE oid = ANY (?::int8[]::oid[])",
                row -> row.getLong(1),
                (Object) relation.leafOids());
        // From here on, the guard enforces the time limits.
        session.execute("SET LOCAL statement_timeout = 0");
        session.setReadTimeout(Duration.ZERO);
        guard = PostgresLockProbe.guard(server, session, name, CopyGuard.MAX_STANDSTILL);
    }

    @Override
    public Position cut() {
        return cut;
    }

    @Override
    public Table table() {
        return table.table();
    }

    @Override
    public Baseline baseline() {
        return baseline;
    }

    @Override
    public long estimatedRows() {
        return estimatedRows;
    }

    @Override
    public void requireUnique(List<Column> columns) {
        List<String> names = columns.stream().map(Column::name).toList();
        String key = PostgresQuoting.identifiers(names);
        List<String> duplicates;
        try {
            duplicates = session.query(
                    "SELECT ROW(" + key + ")::text FROM " + table.relation().fromClause() + " WHERE num_nulls(" + key
                            + ") = 0 GROUP BY " + key + " HAVING count(*) > 1 LIMIT 1",
                    row -> RowData.mark(row.getString(1)));
        } catch (PostgresException failure) {
            guard.check();
            throw failure;
        }
        if (!duplicates.isEmpty()) {
            throw new Problem(
                            Problem.Code.SOURCE_TABLE,
                            "The key " + names + " of " + name + " repeats the value " + duplicates.get(0) + ".",
                            "Choose key columns that tell every row apart, or correct the data.")
                    .exception();
        }
    }

    @Override
    public void start(TableSchema projection) {
        guard.check();
        reading = CopiedRows.of(
                session, table, projection, " FROM " + table.relation().fromClause(), rowLimit);
    }

    @Override
    public Optional<SortKey> sortKeyWithin(List<Column> key) {
        return SortKey.within(table(), key, column -> switch (column.type()) {
            case SHORT, INT, LONG -> Optional.of(Ranking.INTEGER);
            case STRING -> column.sourceType().equals("uuid") ? Optional.of(Ranking.HEX) : Optional.empty();
            default -> Ranking.ofTime(column.type());
        });
    }

    @Override
    public boolean isSlowInOrderOf(SortKey key) {
        return estimatedRows >= FEW_ROWS
                && session.isTrue(
                        SCATTERED, key.columns().get(0).name(), table.relation().leafOids());
    }

    @Override
    public void startInOrder(TableSchema projection, SortKey key, List<String> after) {
        guard.check();
        String columns = PostgresQuoting.identifiers(
                key.columns().stream().map(Column::name).toList());
        String where = after.isEmpty()
                ? ""
                : after.stream()
                        .map(PostgresQuoting::literal)
                        .collect(joining(", ", " WHERE (" + columns + ") > (", ")"));
        // A sort would fill the server's disk with temporary files before it gave the first row.
        session.execute("SET LOCAL enable_sort = off");
        reading = CopiedRows.of(
                session,
                table,
                projection,
                " FROM " + table.relation().fromClause() + where + " ORDER BY " + columns,
                rowLimit);
    }

    @Override
    public @Nullable Row next() {
        // After a failure the stream would look like the end of the table, or go on without a row.
        if (failed != null) {
            throw failed;
        }
        CopyStream stream = Objects.requireNonNull(reading).stream();
        try {
            while (!stream.hasEnded()) {
                guard.check();
                if (stream.next(true)) {
                    guard.countRow();
                    return reading.text().read(stream);
                }
            }
            finished = true;
            return null;
        } catch (RuntimeException failure) {
            failed = failure;
            guard.close();
            guard.check();
            throw failure;
        }
    }

    @Override
    public void close() {
        if (!finished) {
            guard.close();
        } else if (guard.dismiss()) {
            onFinished.accept(session);
        }
    }
}
