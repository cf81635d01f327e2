package io.millrace.source.postgres;

import static io.millrace.source.postgres.PostgresFixture.QUIETLY;
import static io.millrace.source.postgres.PostgresFixture.T;
import static io.millrace.source.postgres.PostgresFixture.copy;
import static io.millrace.source.postgres.PostgresFixture.problemOf;
import static io.millrace.source.postgres.PostgresFixture.table;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Waits;
import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Transaction;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.RowData;
import io.millrace.source.ChangeLog;
import io.millrace.source.Snapshot;
import io.millrace.source.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SnapshotTest {
    private static final Transaction LONG_AGO = new Transaction("3", 0);

    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    @Test
    void theCutIsExactUnderConstantWrites() {
        ChangeLog log = fixture.follow("t");
        AtomicBoolean writing = new AtomicBoolean(true);
        CompletableFuture<Void> writer =
                CompletableFuture.runAsync(() -> count(writing), task -> new Thread(task).start());
        Waits.await().until(() -> fixture.database.number("SELECT max(n) FROM t") > 10);

        try (Snapshot snapshot = fixture.source.openSnapshot(true, QUIETLY)) {
            long atLeast = fixture.database.number("SELECT max(n) FROM t") + 10;
            Waits.await().until(() -> fixture.database.number("SELECT max(n) FROM t") > atLeast);
            writing.set(false);
            writer.join();
            Waits.await().until(() -> fixture.database.slots().size() == 1);

            Position cut = snapshot.open(T).cut();
            Change lastBefore = fixture.drain(log).stream()
                    .filter(change -> !change.position().isAfter(cut))
                    .reduce((earlier, later) -> later)
                    .orElseThrow();
            assertThat(copy(snapshot, T)).contains(lastBefore.after().toString());
        }
    }

    @Test
    void aWriterThatWasOpenWhileItsTableWasPublishedIsInTheCopy() throws SQLException {
        fixture.sql("CREATE TABLE u (id int PRIMARY KEY)");
        fixture.follow("t");
        try (Connection writer = fixture.database.connect()) {
            writer.setAutoCommit(false);
            writer.createStatement().execute("INSERT INTO u VALUES (1)");
            fixture.source.follow(PostgresFixture.tables("t", "u"));

            Snapshot snapshot = fixture.source.openSnapshot(true, waiting -> commit(writer));

            assertThat(copy(snapshot, table("u"))).containsExactly("('1')");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t ALTER n TYPE bigint",
                "TRUNCATE t",
                "DROP TABLE t CASCADE; CREATE TABLE t (id int PRIMARY KEY, v text, n int)",
                "ALTER TABLE t RENAME v TO x; ALTER TABLE t RENAME n TO v; ALTER TABLE t RENAME x TO n"
            })
    void aTableRewrittenAfterTheSnapshotIsNeverReadAsEmptyOrMixedUp(String ddl) {
        try (Snapshot snapshot = fixture.source.openSnapshot(false, QUIETLY)) {
            fixture.sql(ddl);

            assertThat(problemOf(() -> snapshot.open(T)).message()).contains("rewritten or altered");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"TRUNCATE p1", "ALTER TABLE p DETACH PARTITION p1"})
    void neitherIsOneWhosePartitionChanged(String ddl) {
        fixture.sql(
                "CREATE TABLE p (x int) PARTITION BY LIST (x); CREATE TABLE p1 PARTITION OF p DEFAULT; INSERT INTO p VALUES (1)");
        try (Snapshot snapshot = fixture.source.openSnapshot(false, QUIETLY)) {
            assertThat(copy(snapshot, table("p"))).containsExactly("('1')");
            fixture.sql(ddl);

            assertThat(problemOf(() -> snapshot.open(table("p"))).code()).isEqualTo(Problem.Code.SOURCE_BUSY);
        }
    }

    @Test
    void aCopyGivesWayToTheApplicationsDdl() {
        fixture.sql("INSERT INTO t SELECT g, repeat('x', 1000), 0 FROM generate_series(10, 20000) g");
        Snapshot.TableCopy copy = fixture.source.openSnapshot(false, QUIETLY).open(T);
        copy.start(copy.table().schema());
        copy.next();

        fixture.sql("SET lock_timeout = '50s'; ALTER TABLE t ADD w text");

        assertThat(problemOf(copy::next).message()).contains("it blocked the session");
    }

    @Test
    void theTimeoutsOfTheRoleDoNotEndACopy() {
        fixture.source.follow(PostgresFixture.tables("t"));
        String role = fixture.database.server().createRole("REPLICATION");
        fixture.sql("CREATE VIEW slow AS SELECT pg_sleep(1)::text; GRANT SELECT ON t, slow TO " + role);
        fixture.database.column("""
                SELECT name FROM pg_settings WHERE name IN ('statement_timeout', 'transaction_timeout',
                'idle_in_transaction_session_timeout')
                """).forEach(name -> fixture.sql("ALTER ROLE " + role + " SET " + name + " = 800"));
        Source source = fixture.source(fixture.database.credentials(role));

        try (Snapshot snapshot = source.openSnapshot(false, QUIETLY)) {
            assertThat(copy(snapshot, table("slow"))).hasSize(1);
            assertThat(copy(snapshot, T)).hasSize(2);
        }
    }

    @Test
    void rowLevelSecurityAndMissingGrantsAreRefusedWithTheCause() {
        String role = fixture.database.server().createRole("");
        Source source = fixture.source(fixture.database.credentials(role));
        assertThat(problemOf(() -> copy(source, T)).remedy()).contains("SELECT");

        fixture.sql("GRANT SELECT ON t TO " + role
                + "; ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY half ON t USING (id = 1)");
        Problem problem = problemOf(() -> copy(source, T));

        assertThat(problem.code()).isEqualTo(Problem.Code.PERMISSION);
        fixture.sql(PostgresFixture.statementsOf(problem));
        assertThat(copy(source, T)).hasSize(2);
    }

    @Test
    void aGrantOnSomeColumnsIsEnoughToCopyThose() {
        String role = fixture.database.server().createRole("");
        fixture.sql("GRANT SELECT (id) ON t TO " + role);
        Snapshot snapshot = fixture.source(fixture.database.credentials(role)).openSnapshot(false, QUIETLY);
        Snapshot.TableCopy copy = snapshot.open(T);
        TableSchema schema = copy.table().schema();

        copy.start(schema.withColumns(schema.columns().subList(0, 1)));

        assertThat(copy.next()).hasToString("('1')");
        assertThat(copy.cut()).isEqualTo(Position.START);
    }

    @Test
    void awkwardNamesAndInheritanceParentsReplicateLikeAnyOther() {
        String name = "Order Items; x? {fn} a*";
        fixture.sql("""
                CREATE TABLE "Order Items; x? {fn} a*" ("Id" int PRIMARY KEY, "na""me'\\" text, "größe?" int);
                CREATE TABLE child () INHERITS ("Order Items; x? {fn} a*")
                """);
        ChangeLog log = fixture.follow(name);
        fixture.sql("INSERT INTO child VALUES (1, 'child', 1); INSERT INTO \"" + name + "\" VALUES (1, 'parent', 2)");

        List<Change> changes = fixture.drain(log);

        Change change = changes.get(0);
        assertThat(PostgresFixture.texts(changes)).containsExactly("INSERT " + name + " ('1', 'parent', '2')");
        assertThat(copy(fixture.source, table(name))).containsExactly("('1', 'parent', '2')");
        assertThat(fixture.source.fetch(change.schema(), List.of(0), List.of(change.after()), change.transaction()))
                .hasToString("[('1', 'parent', '2')]");
        fixture.source
                .openSnapshot(false, QUIETLY)
                .open(table(name))
                .requireUnique(change.schema().columns());
    }

    @Test
    void aViewIsCopiedAndItsDeclaredKeyIsChecked() {
        fixture.sql("""
                CREATE FUNCTION total() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t';
                CREATE VIEW seen AS SELECT id, total(), nullif(id, 2) AS sparse FROM t;
                CREATE MATERIALIZED VIEW kept AS TABLE t; ANALYZE kept
                """);
        Snapshot snapshot = fixture.source.openSnapshot(false, QUIETLY);
        Snapshot.TableCopy copy = snapshot.open(table("seen"));
        List<Column> columns = copy.table().schema().columns();

        copy.requireUnique(columns.subList(0, 1));

        assertThat(problemOf(() -> copy.requireUnique(columns.subList(1, 2))).message())
                .contains("repeats the value " + RowData.mark("(2)"));
        copy.requireUnique(columns.subList(2, 3));
        assertThat(PostgresFixture.rows(copy)).hasToString("[('1', '2', '1'), ('2', '2', NULL)]");
        assertThat(snapshot.open(table("kept")).estimatedRows()).isEqualTo(2);
        assertThat(fixture.database.slots()).isEmpty();
    }

    @Test
    void fetchAnswersInOrderThroughTheIndexAndFollowsColumnChanges() {
        fixture.sql("INSERT INTO t SELECT g, 'x', g FROM generate_series(10, 20000) g; ANALYZE t");
        TableSchema schema =
                fixture.source.catalog().describe(List.of(T)).get(T).schema();
        assertThat(fixture.source.fetch(schema, List.of(0), List.of(key(1)), LONG_AGO))
                .hasToString("[('1', 'a', '0')]");
        fixture.sql("ALTER TABLE t DROP v; ALTER TABLE t RENAME n TO v");

        List<Row> rows =
                fixture.source.fetch(schema, List.of(0), List.of(key(500), key(5), key(11), key(500)), LONG_AGO);

        assertThat(rows).hasToString("[('500', NULL, '500'), (), ('11', NULL, '11'), ('500', NULL, '500')]");
        // A session reports its statistics at the latest when it ends.
        fixture.source.close();
        Waits.await().until(() -> fixture.database.number("SELECT idx_tup_fetch FROM pg_stat_user_tables") >= 4);
        assertThat(fixture.database.number("SELECT seq_tup_read FROM pg_stat_user_tables"))
                .isZero();
    }

    @Test
    void fetchStopsEarlyRatherThanFillTheHeap() {
        fixture.sql("INSERT INTO t SELECT g, repeat('x', 3000000), 0 FROM generate_series(3, 6) g");
        TableSchema schema =
                fixture.source.catalog().describe(List.of(T)).get(T).schema();

        List<Row> rows =
                fixture.source.fetch(schema, List.of(0), List.of(key(6), key(9), key(5), key(4), key(3)), LONG_AGO);

        assertThat(rows)
                .extracting(row -> row.isPresent() ? row.text(0) : "gone")
                .containsExactly("6", "gone", "5");
        assertThat(fixture.source.fetch(schema, List.of(0), List.of(key(4)), LONG_AGO))
                .singleElement()
                .matches(Row::isPresent);
    }

    @Test
    void fetchFindsTheRowsOfATableThatIsRewrittenWhileItWaits() throws SQLException {
        TableSchema schema =
                fixture.source.catalog().describe(List.of(T)).get(T).schema();
        fixture.source.fetch(schema, List.of(0), List.of(key(1)), LONG_AGO);
        try (Connection rewriter = fixture.database.connect()) {
            rewriter.createStatement().execute("BEGIN; ALTER TABLE t ALTER n TYPE int USING n + 0");
            CompletableFuture<List<Row>> rows = CompletableFuture.supplyAsync(
                    () -> fixture.source.fetch(schema, List.of(0), List.of(key(1)), LONG_AGO),
                    task -> new Thread(task).start());
            Waits.await()
                    .until(() -> fixture.database.number(
                                    "SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass AND NOT granted")
                            > 0);

            rewriter.createStatement().execute("COMMIT");

            assertThat(rows.join()).hasToString("[('1', 'a', '0')]");
        }
    }

    @Test
    void fetchWaitsUntilTheTransactionIsVisible() throws SQLException {
        TableSchema schema =
                fixture.source.catalog().describe(List.of(T)).get(T).schema();
        try (Connection writer = fixture.database.connect()) {
            writer.setAutoCommit(false);
            writer.createStatement().execute("UPDATE t SET n = 9");
            Transaction pending = new Transaction(fixture.database.value("SELECT xmax FROM t WHERE id = 1"), 0);
            CompletableFuture<List<Row>> rows = CompletableFuture.supplyAsync(
                    () -> fixture.source.fetch(schema, List.of(0), List.of(key(1)), pending),
                    task -> new Thread(task).start());
            Waits.await().until(() -> rows.isDone() || fixture.database.number("""
                                    SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
                                    AND application_name = 'millrace' AND query LIKE '%pg_locks%'
                                    """) > 0);

            writer.commit();

            assertThat(rows.join()).hasToString("[('1', 'a', '9')]");
        }
        assertThat(fixture.source.fetch(schema, List.of(0), List.of(key(1)), new Transaction("2000000000", 0)))
                .as("with the id of a transaction that a restore took away")
                .hasSize(1);
    }

    private static Row key(int id) {
        return new Row.Builder().add("" + id).addUnchanged().addUnchanged().build();
    }

    private static void commit(Connection connection) {
        try {
            connection.commit();
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }

    private void count(AtomicBoolean writing) {
        try (Connection connection = fixture.database.connect()) {
            while (writing.get()) {
                connection.createStatement().execute("UPDATE t SET n = n + 1 WHERE id = 1");
            }
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }
}
