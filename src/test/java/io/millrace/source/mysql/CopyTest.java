package io.millrace.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.MysqlServer.Product;
import io.millrace.fixture.Waits;
import io.millrace.model.change.Change;
import io.millrace.model.change.Transaction;
import io.millrace.model.pipeline.Tls;
import io.millrace.model.problem.RowData;
import io.millrace.source.Snapshot;
import io.millrace.source.TableCheck;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class CopyTest {
    private static final int WRITERS = 3;

    /** With a delay, some commit is always under way, and MySQL's copy has to take its lock. */
    @ParameterizedTest
    @CsvSource({"MYSQL,0", "MYSQL,20000", "MARIADB,0"})
    void eachCutUnderLiveWritesIsExact(Product product, int commitDelayMicros) throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        AtomicBoolean writing = new AtomicBoolean(true);
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql("CREATE TABLE t (id int PRIMARY KEY, n int)", "INSERT INTO t VALUES (0, 0), (1, 0), (2, 0)");
            fixture.follow("t");
            delayCommits(fixture, commitDelayMicros);
            List<Future<?>> writers = new ArrayList<>();
            List<MysqlFixture.Copy> copies = new ArrayList<>();
            try {
                for (int id = 0; id < WRITERS; id++) {
                    String update = "UPDATE t SET n = n + 1 WHERE id = " + id;
                    writers.add(threads.submit(() -> repeat(fixture, update, writing)));
                }
                Waits.await().ignoreExceptions().until(() -> copies.add(fixture.copy("t")) && copies.size() >= 20);
            } finally {
                writing.set(false);
                delayCommits(fixture, 0);
            }
            for (Future<?> writer : writers) {
                writer.get();
            }
            List<Change> changes = fixture.drain();
            assertThat(copies.get(0).cut()).isLessThan(copies.get(19).cut());
            for (MysqlFixture.Copy copy : copies) {
                assertThat(copy.rows().stream()
                                .mapToLong(row -> Long.parseLong(row.text(1)))
                                .sum())
                        .isEqualTo(changes.stream()
                                .filter(change -> !change.position().isAfter(copy.cut()))
                                .count());
            }
        } finally {
            threads.shutdown();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aCopyGivesWayToAnAlterThatWaitsForIt(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
            try (Snapshot.TableCopy copy =
                    fixture.source.openSnapshot(false, problem -> {}).open(fixture.table("t"))) {
                CompletableFuture<Void> alter =
                        CompletableFuture.runAsync(() -> fixture.sql("ALTER TABLE t ADD n int"));
                Waits.await().until(alter::isDone);
                assertThat(alter).isCompleted();
                assertThatThrownBy(() -> copy.start(copy.table().schema()))
                        .hasMessageContaining("blocked a statement that changes the table");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void keysThatTheServerSortsUnlikeJavaAllArriveAndADuplicateIsNamed(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql(
                    "CREATE TABLE `odd ``name?` (id varchar(1) PRIMARY KEY, `n?` int)",
                    "INSERT INTO `odd ``name?` VALUES ('a', 1), ('B', 2), ('c', 7), ('D', 7)");
            fixture.follow("odd `name?");
            assertThat(fixture.copy("odd `name?").rows())
                    .map(row -> row.text(0))
                    .containsExactly("a", "B", "c", "D");
            try (Snapshot.TableCopy copy =
                    fixture.source.openSnapshot(false, problem -> {}).open(fixture.table("odd `name?"))) {
                copy.requireUnique(copy.table().primaryKey());
                assertThatThrownBy(() -> copy.requireUnique(
                                copy.table().schema().columns().subList(1, 2)))
                        .hasMessageContaining("(" + RowData.mark("7") + ") more than once");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRowOfSeveralPacketsArrivesWhole(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql("CREATE TABLE t (id int PRIMARY KEY, v longtext)");
            fixture.follow("t");
            fixture.sql("INSERT INTO t VALUES (1, REPEAT('ab', 9000000))", "INSERT INTO t VALUES (2, 'c')");
            assertThat(fixture.take(2)).map(change -> change.after().length(1)).containsExactly(18_000_000, 1);
            MysqlFixture.Copy copy = fixture.copy("t");
            assertThat(fixture.source.fetch(copy.schema(), List.of(0), copy.rows(), new Transaction("", 0)))
                    .map(row -> row.length(1))
                    .containsExactly(18_000_000);
        }
    }

    @Test
    void writersThatOverlapDoNotKeepACopyFromBeginning() {
        ExecutorService threads = Executors.newCachedThreadPool();
        AtomicBoolean writing = new AtomicBoolean(true);
        try (MysqlFixture fixture = new MysqlFixture(Product.MYSQL)) {
            fixture.sql(
                    "CREATE TABLE t (id int PRIMARY KEY, n int)",
                    "INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), (4, 0), (5, 0), (6, 0)");
            fixture.follow("t");
            delayCommits(fixture, 20_000);
            List<Future<?>> writers = new ArrayList<>();
            try {
                for (int id = 1; id <= 6; id++) {
                    String update = "UPDATE t SET n = n + 1 + SLEEP(0.0" + id + ") WHERE id = " + id;
                    writers.add(threads.submit(() -> repeat(fixture, update, writing)));
                }
                Waits.await().until(() -> fixture.database.number("SELECT MIN(n) FROM t") > 2);
                Waits.await()
                        .ignoreExceptions()
                        .untilAsserted(
                                () -> assertThat(fixture.copy("t").rows()).hasSize(6));
                assertThat(writers).noneMatch(Future::isDone);
            } finally {
                writing.set(false);
                delayCommits(fixture, 0);
            }
        } finally {
            threads.shutdown();
        }
    }

    @ParameterizedTest
    @CsvSource({"MYSQL,name", "MARIADB,name", "MYSQL,ssn", "MARIADB,ssn"})
    void aTableWithAColumnThatTheAccountIsDeniedIsNotFollowed(Product product, String granted) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            String account = fixture.database.server().createAccount("");
            fixture.sql(
                    "CREATE TABLE t (id int PRIMARY KEY, ssn varchar(11), name varchar(50))",
                    "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + account,
                    "GRANT SELECT (id, " + granted + ") ON t TO " + account);
            fixture.connect(fixture.database.credentials(
                    account, fixture.database.server().address(), Tls.OFF));

            assertThatThrownBy(() -> {
                        fixture.follow("t");
                        fixture.copy("t");
                    })
                    .hasMessageContaining("columns that the account may not see");
        }
    }

    @ParameterizedTest
    @EnumSource
    void anAlterThatIsUndoneBeforeItIsReadShiftsNoValue(Product product) {
        try (MysqlFixture fixture = new MysqlFixture(product)) {
            fixture.sql("CREATE TABLE t (id int PRIMARY KEY, name text)", "INSERT INTO t VALUES (1, 'a')");
            fixture.follow("t");
            MysqlFixture.Copy copy = fixture.copy("t");
            fixture.sql("ALTER TABLE t ADD tmp text AFTER id", "UPDATE t SET tmp = 'x'", "ALTER TABLE t DROP tmp");

            assertThat(fixture.drainTexts()).containsExactly("UPDATE ('1', 'x', 'a')");
            assertThat(fixture.check(copy)).isInstanceOf(TableCheck.Intact.class);
        }
    }

    private static void delayCommits(MysqlFixture fixture, int micros) {
        if (fixture.database.server().product() == Product.MYSQL) {
            fixture.sql("SET GLOBAL binlog_group_commit_sync_delay = " + micros);
        }
    }

    private static Void repeat(MysqlFixture fixture, String update, AtomicBoolean writing) throws SQLException {
        try (Connection connection = fixture.database.connect();
                Statement statement = connection.createStatement()) {
            while (writing.get()) {
                statement.execute(update);
            }
        }
        return null;
    }
}
