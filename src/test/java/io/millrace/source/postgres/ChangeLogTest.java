package io.millrace.source.postgres;

import static io.millrace.source.postgres.PostgresFixture.EVERYTHING;
import static io.millrace.source.postgres.PostgresFixture.QUIETLY;
import static io.millrace.source.postgres.PostgresFixture.T;
import static io.millrace.source.postgres.PostgresFixture.read;
import static io.millrace.source.postgres.PostgresFixture.texts;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.Waits;
import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Position;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Unreadable;
import io.millrace.model.problem.Problem;
import io.millrace.source.ChangeLog;
import io.millrace.source.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ChangeLogTest {
    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    @Test
    void everyOperationArrivesInCommitOrder() {
        fixture.sql("CREATE TABLE u (id int PRIMARY KEY)");
        ChangeLog log = fixture.follow("t", "u");
        fixture.sql(
                "INSERT INTO t VALUES (3, NULL, 0); UPDATE t SET n = 1 WHERE id = 1; UPDATE t SET id = 20 WHERE id = 2",
                "DELETE FROM t WHERE id = 3; TRUNCATE t, u");

        List<Change> changes = fixture.drain(log);

        assertThat(texts(changes))
                .containsExactly(
                        "INSERT t ('3', NULL, '0')",
                        "UPDATE t ('1', 'a', '1')",
                        "UPDATE t from ('2', UNCHANGED, UNCHANGED) ('20', 'b', '0')",
                        "DELETE t from ('3', UNCHANGED, UNCHANGED)",
                        "TRUNCATE t",
                        "TRUNCATE u");
        assertThat(changes).extracting(change -> change.position().ordinal()).containsExactly(1L, 2L, 3L, 1L, 2L, 3L);
        assertThat(changes).extracting(Change::position).isSorted().allMatch(log.position()::isAfter);
        assertThat(changes.get(4).schema()).isSameAs(changes.get(0).schema());
        assertThat(changes.get(2).transaction()).isSameAs(changes.get(0).transaction());
        assertThat(log.next(EVERYTHING, false)).isNull();
    }

    @Test
    void aRestartInTheMiddleOfABulkLoadGoesOnWithTheNextRow() {
        ChangeLog first = fixture.follow("t");
        // The rows of one COPY share their LSNs.
        fixture.sql("COPY t FROM PROGRAM 'seq -f %g,x,0 100 5099' CSV");
        Position stopped = read(first, 100).get(99).position();
        first.confirm(stopped);
        Waits.await().until(() -> fixture.confirmed() == stopped.commit());
        first.close();

        ChangeLog second = fixture.open(stopped);

        assertThat(second.start()).isEqualTo(stopped).isEqualTo(second.position());
        List<Change> rest = fixture.drain(second);
        assertThat(rest).hasSize(4900);
        assertThat(rest.get(0).after().text(0)).isEqualTo("200");
    }

    @Test
    void aTransactionThatBeganFirstAndCommittedLastSurvivesARestart() throws SQLException {
        ChangeLog first = fixture.follow("t");
        try (Connection slow = fixture.database.connect()) {
            slow.setAutoCommit(false);
            slow.createStatement().execute("INSERT INTO t VALUES (6, 'a', 0)");
            fixture.sql("INSERT INTO t VALUES (7, 'b', 0)");
            assertThat(fixture.drain(first)).hasSize(1);
            first.confirm(first.position());
            first.close();
            slow.commit();
        }

        assertThat(texts(fixture.drain(fixture.open(first.position())))).containsExactly("INSERT t ('6', 'a', '0')");
    }

    @Test
    void unwantedTablesAndColumnsAreLeftOutButCounted() {
        fixture.sql("CREATE TABLE u (id int PRIMARY KEY)");
        ChangeLog log = fixture.follow("t", "u");
        fixture.sql("INSERT INTO u VALUES (1); INSERT INTO t VALUES (3, 'secret', 5), (4, 'open', 6)");

        Change narrow = read(
                        log,
                        table ->
                                table.name().equals(T) ? List.of(table.columns().get(2)) : List.of(),
                        1)
                .get(0);

        assertThat(narrow.after()).hasToString("('5')");
        assertThat(narrow.position().ordinal()).isEqualTo(2);
        assertThat(texts(read(log, 1))).containsExactly("INSERT t ('4', 'open', '6')");
    }

    @Test
    void anUnchangedLargeValueIsNeitherNullNorLost() {
        fixture.sql("ALTER TABLE t ALTER v SET STORAGE EXTERNAL; INSERT INTO t VALUES (3, repeat('x', 9000), 0)");
        ChangeLog log = fixture.follow("t");
        fixture.sql(
                "UPDATE t SET n = NULL WHERE id = 3",
                "ALTER TABLE t REPLICA IDENTITY FULL",
                "UPDATE t SET n = 2 WHERE id = 3");

        List<Change> changes = read(log, 2);

        assertThat(changes.get(0).after()).hasToString("('3', UNCHANGED, NULL)");
        assertThat(changes.get(1).after().text(1)).isEqualTo("x".repeat(9000));
        assertThat(changes.get(1).before().isNull(2)).isTrue();
    }

    @Test
    void eachChangeIsDecodedWithTheColumnsOfItsTime() {
        fixture.sql("CREATE TYPE gone AS ENUM ('g'); ALTER TABLE t ADD e gone");
        Position start = stopped(fixture.follow("t"));
        fixture.sql(
                "UPDATE t SET n = 1, e = 'g' WHERE id = 1",
                "ALTER TABLE t DROP v, DROP e; DROP TYPE gone",
                "ALTER TABLE t RENAME n TO m",
                "ALTER TABLE t ADD w text",
                "UPDATE t SET w = 'q' WHERE id = 1");

        List<Change> changes = read(fixture.open(start), 2);

        assertThat(texts(changes)).containsExactly("UPDATE t ('1', 'a', '1', 'g')", "UPDATE t ('1', '1', 'q')");
        assertThat(changes.get(0).schema().columns()).extracting(Column::name).containsExactly("id", "v", "n", "e");
        assertThat(changes.get(0).schema().columns().get(3).type()).isEqualTo(DataType.STRING);
        assertThat(changes.get(1).schema()).isEqualTo(described());
    }

    @Test
    void aColumnKeepsItsIdUnderItsOldName() {
        fixture.sql("ALTER TABLE t DROP v, ADD secret text");
        Position start = stopped(fixture.follow("t"));
        fixture.sql("UPDATE t SET secret = 's' WHERE id = 1", "ALTER TABLE t RENAME secret TO harmless");

        assertThat(read(fixture.open(start), 1)
                        .get(0)
                        .schema()
                        .column("secret")
                        .orElseThrow()
                        .id())
                .isEqualTo(described().column("harmless").orElseThrow().id());
    }

    @Test
    void aGeneratedColumnIsNeverStale() {
        fixture.sql("CREATE TABLE g (id int PRIMARY KEY, dbl int GENERATED ALWAYS AS (n * 2) STORED, n int)");
        fixture.sql("ALTER TABLE g REPLICA IDENTITY FULL; INSERT INTO g (id, n) VALUES (1, 1)");
        ChangeLog log = fixture.follow("g");
        fixture.sql("UPDATE g SET n = 5");

        Change change = read(log, 1).get(0);

        assertThat(change.schema().columns()).extracting(Column::logged).containsExactly(true, false, true);
        assertThat(change.after())
                .hasToString(
                        fixture.database.server().majorVersion() < 18 ? "('1', UNCHANGED, '5')" : "('1', '10', '5')");
        assertThat(fixture.source.fetch(change.schema(), List.of(0), List.of(change.after()), change.transaction()))
                .hasToString("[('1', '10', '5')]");
    }

    @Test
    void partitionsSpeakUnderTheirTablesNameAndInventNoNulls() {
        fixture.sql("""
                CREATE TABLE p (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
                ALTER TABLE p REPLICA IDENTITY FULL;
                CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10)
                """);
        ChangeLog log = fixture.follow("p");
        fixture.sql(
                "CREATE TABLE p2 (v text, id int NOT NULL); ALTER TABLE p ATTACH PARTITION p2 FOR VALUES FROM (10) TO (20)",
                "INSERT INTO p VALUES (1, 'a')",
                "UPDATE p SET id = 11");

        assertThat(texts(fixture.drain(log)))
                .containsExactly("INSERT p ('1', 'a')", "DELETE p from ('1', UNCHANGED)", "INSERT p ('11', 'a')");
    }

    @Test
    void walIsReleasedBehindIdleTablesButOnlyAsFarAsConfirmed() {
        ChangeLog log = fixture.follow("t");
        PostgresServer.shared().admin().execute("CREATE TEMPORARY TABLE elsewhere AS SELECT 1");
        fixture.drain(log);
        Position passed = log.position();
        long since = System.currentTimeMillis();
        // The status that goes out each second has now been sent, and must not have confirmed anything.
        Waits.await().until(() -> log.next(EVERYTHING, true) == null && log.caughtUpAtMillis() > since);
        assertThat(fixture.confirmed()).isEqualTo(log.start().commit()).isLessThan(passed.commit());

        log.confirm(new Position(passed.history() + 1, passed.commit() + 1000, 0));
        log.confirm(passed);
        log.confirm(log.start());

        Waits.await().until(() -> fixture.confirmed() == passed.commit());
        assertThat(fixture.source.retainedBytes().orElseThrow()).isPositive();
        log.close();
        assertThat(fixture.open(passed).start()).isEqualTo(passed);
    }

    @Test
    void aBacklogIsNotLevelUntilItHasBeenRead() {
        Position start = stopped(fixture.follow("t"));
        fixture.sql("INSERT INTO t VALUES (3, 'c', 0)", "INSERT INTO t VALUES (4, 'd', 0)");
        long written = System.currentTimeMillis();
        ChangeLog log = fixture.open(start);

        read(log, 2);
        assertThat(log.caughtUpAtMillis()).isPositive().isLessThanOrEqualTo(written);
        fixture.drain(log);
        assertThat(log.caughtUpAtMillis()).isGreaterThan(written);
    }

    @Test
    void aValueAboveTheLimitIsMarkedOrPassedOverAndTheLogGoesOn() {
        fixture.sql("CREATE TABLE big (v text, id int PRIMARY KEY, w text); ALTER TABLE big REPLICA IDENTITY FULL");
        ChangeLog log = fixture.follow("t", "big");
        Position start = log.position();
        fixture.sql("INSERT INTO big VALUES (repeat('x', 3000000), 1, NULL), (repeat(E'x\\t', 2500000), 2, E'a\\tb')");
        assertThat(read(log, 1).get(0).after().length(0)).isEqualTo(3_000_000);
        assertThat(PostgresFixture.copy(fixture.source, PostgresFixture.table("big"))
                        .get(1))
                .isEqualTo("(TOO_LARGE, '2', 'a\tb')");
        fixture.sql("UPDATE big SET v = 'small' WHERE id = 2; DELETE FROM t WHERE id = 1");

        List<Change> changes = read(log, 3);

        assertThat(changes.get(0).after().whyUnreadable(0)).isEqualTo(Unreadable.tooLarge(5_000_000));
        assertThat(texts(changes))
                .containsExactly(
                        "INSERT big (TOO_LARGE, '2', 'a\tb')",
                        "UPDATE big from (TOO_LARGE, '2', 'a\tb') ('small', '2', 'a\tb')",
                        "DELETE t from ('1', UNCHANGED, UNCHANGED)");
        log.close();
        assertThat(texts(read(fixture.open(start), table -> table.columns().subList(1, 3), 2)))
                .containsExactly("INSERT big ('1', NULL)", "INSERT big ('2', 'a\tb')");
    }

    @Test
    void aReaderThatIsHeldUpKeepsItsConnectionUnderAShortSenderTimeout() {
        fixture.sql("ALTER DATABASE " + fixture.database.name() + " SET wal_sender_timeout = '200ms'");
        ChangeLog log = fixture.follow("t");
        fixture.sql("INSERT INTO t SELECT g, repeat('x', 1000), 0 FROM generate_series(10, 20009) g");

        Waits.await().until(() -> fixture.database.number("""
                        SELECT count(*) FROM pg_stat_replication r JOIN pg_replication_slots s ON s.active_pid = r.pid
                        WHERE slot_name = ? AND reply_time > backend_start + interval '1.5 seconds'
                        """, fixture.slot) == 1);

        assertThat(read(log, 20_000)).hasSize(20_000);
    }

    @Test
    void aLockedOutRoleGetsTheServersOwnReason() {
        fixture.source.follow(PostgresFixture.tables("t"));
        String role = fixture.database.server().createRole("REPLICATION");
        Source source = fixture.source(fixture.database.credentials(role));
        ChangeLog log = source.openLog(null, QUIETLY);

        fixture.sql("ALTER ROLE " + role + " NOLOGIN");
        fixture.database.rows("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = ?", role);

        assertThat(PostgresFixture.failureOf(log).code()).isEqualTo(Problem.Code.UNREACHABLE);
        assertThat(PostgresFixture.problemOf(() -> source.openLog(log.position(), QUIETLY))
                        .toString())
                .contains("not permitted to log in", "ALTER ROLE");
    }

    private static Position stopped(ChangeLog log) {
        log.close();
        return log.start();
    }

    private TableSchema described() {
        return fixture.source.catalog().describe(List.of(T)).get(T).schema();
    }
}
