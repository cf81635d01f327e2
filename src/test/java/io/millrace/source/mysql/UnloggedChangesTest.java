package io.millrace.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer.Product;
import io.millrace.fixture.Patience;
import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.Position;
import io.millrace.source.TableCheck;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Whatever changes rows is either decoded or reported. */
@Tag("slow")
class UnloggedChangesTest {
    private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY, n int, doc json)";
    private static final String ROW =
            "INSERT INTO t VALUES (1, 1, '{\"a\": 1, \"padding\": \"so that an edit pays\"}')";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            MYSQL   | PARTIAL_JSON     | SET binlog_row_value_options = PARTIAL_JSON; UPDATE t SET doc = JSON_SET(doc, '$.a', 2)
            MYSQL   | binlog_row_image | SET binlog_row_image = MINIMAL; UPDATE t SET n = 2
            MARIADB | binlog_row_image | SET binlog_row_image = MINIMAL; DELETE FROM t WHERE id = 1
            MYSQL   | binlog_format    | SET binlog_format = STATEMENT; UPDATE t SET n = 2
            MARIADB | binlog_format    | SET STATEMENT binlog_format = STATEMENT FOR DELETE FROM t
            MYSQL   | XA               | XA START 'a'; UPDATE t SET n = 2; XA END 'a'; XA PREPARE 'a'; XA COMMIT 'a'
            MYSQL   | XA               | XA START 'a'; UPDATE t SET n = 2; XA END 'a'; XA COMMIT 'a' ONE PHASE
            MARIADB | XA               | XA START 'a'; UPDATE t SET n = 2; XA END 'a'; XA PREPARE 'a'; XA COMMIT 'a'
            MYSQL   | replaced         | CREATE TABLE u LIKE t; RENAME TABLE t TO old, u TO t
            MARIADB | replaced         | CREATE OR REPLACE TABLE t (id int PRIMARY KEY, n int, doc json)
            MYSQL   | can change its rows | ALTER TABLE t PARTITION BY HASH (id); ALTER TABLE t TRUNCATE PARTITION p0
            MYSQL   | can change its rows | ALTER TABLE t PARTITION BY LIST (id) (PARTITION a VALUES IN (1, 2)); ALTER TABLE t REORGANIZE PARTITION a INTO (PARTITION b VALUES IN (2))
            MYSQL   | can change its rows | ALTER TABLE t ENGINE = BLACKHOLE; ALTER TABLE t ENGINE = InnoDB
            """)
    void whatTheBinlogHasNoRowsForIsReportedAlsoAfterARestart(Product product, String reason, String statements) {
        try (Rig rig = new Rig(product)) {
            rig.sql(TABLE, ROW);
            rig.follow("t");
            Rig.Copy copy = rig.copy("t");
            rig.sql(statements.split(";", -1));
            assertThat(rig.drain()).isEmpty();
            rig.log.confirm(rig.log.position());
            rig.restart(rig.log.position());

            assertThat(rig.check(copy)).isInstanceOfSatisfying(TableCheck.ChangesMissed.class, missed -> {
                assertThat(missed.reason()).contains(reason);
                assertThat(missed.writes().isPresent())
                        .as("the log has every write")
                        .isEqualTo(reason.equals("replaced") || reason.equals("can change its rows"));
                missed.writes()
                        .ifPresent(writes -> assertThat(rig.source.check(List.of(writes.baseline())))
                                .hasOnlyElementsOfType(TableCheck.Intact.class));
            });
            assertThat(rig.check(rig.copy("t"))).isInstanceOf(TableCheck.Intact.class);
        }
    }

    @ParameterizedTest
    @EnumSource
    void harmlessStatementsCostNoCopy(Product product) {
        try (Rig rig = new Rig(product)) {
            rig.sql(TABLE, ROW, "CREATE TABLE other (id int)");
            rig.follow("t");
            Rig.Copy copy = rig.copy("t");
            rig.sql("XA START 'a'", "UPDATE t SET n = 9", "XA END 'a'", "XA PREPARE 'a'", "XA ROLLBACK 'a'");
            rig.sql("XA START 'b'", "INSERT INTO other VALUES (1)", "XA END 'b'", "XA PREPARE 'b'", "XA COMMIT 'b'");
            rig.sql(
                    "ALTER TABLE t ADD INDEX (n)",
                    // Both add a hidden column.
                    product == Product.MYSQL
                            ? "CREATE INDEX sum ON t ((n + 1))"
                            : "CREATE UNIQUE INDEX hash ON t (doc)",
                    "CREATE TABLE IF NOT EXISTS t (id int)",
                    "CREATE TABLE clone AS SELECT * FROM t",
                    "ANALYZE TABLE t",
                    "DROP TABLE other",
                    "FLUSH BINARY LOGS",
                    "UPDATE t SET n = 2, doc = NULL",
                    "BEGIN; SAVEPOINT s; DELETE FROM t; ROLLBACK TO s; COMMIT",
                    "/* by hand */ truncate `t`");
            assertThat(rig.drainTexts()).containsExactly("UPDATE ('1', '2', NULL)", "TRUNCATE ()");
            assertThat(rig.check(copy))
                    .isInstanceOfSatisfying(
                            TableCheck.Intact.class,
                            intact -> assertThat(intact.rewrittenColumns()).isEmpty());
        }
    }

    @ParameterizedTest
    @CsvSource({"MYSQL,SESSION binlog_transaction_compression", "MARIADB,GLOBAL log_bin_compress"})
    void compressedTransactionsAreDecoded(Product product, String setting) {
        try (Rig rig = new Rig(product)) {
            rig.sql("CREATE TABLE t (id int PRIMARY KEY, v text)");
            rig.follow("t");
            rig.sql(
                    "SET " + setting + " = ON",
                    "INSERT INTO t VALUES (1, REPEAT('a', 5000)), (2, 'b')",
                    "UPDATE t SET v = 'c' WHERE id = 1",
                    "TRUNCATE /* " + "long ".repeat(99) + "*/ t",
                    "SET " + setting + " = OFF");
            assertThat(rig.drainTexts())
                    .containsExactly(
                            "INSERT ('1', '" + "a".repeat(5000) + "')",
                            "INSERT ('2', 'b')",
                            "UPDATE ('1', 'c')",
                            "TRUNCATE ()");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aCascadeFromATableThatIsNotFollowedIsReportedForEachTableItReaches(Product product) {
        try (Rig rig = new Rig(product)) {
            rig.sql(
                    "CREATE TABLE top (id int PRIMARY KEY, n int)",
                    "CREATE TABLE middle (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES top (id) ON DELETE CASCADE ON UPDATE CASCADE)",
                    "CREATE TABLE low (id int PRIMARY KEY, m int, FOREIGN KEY (m) REFERENCES middle (id) ON DELETE SET NULL)",
                    "CREATE TABLE strict (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES top (id))",
                    "INSERT INTO top VALUES (1, 0), (2, 0); INSERT INTO middle VALUES (1), (2); INSERT INTO low VALUES (1, 1)");
            rig.follow("middle", "low", "strict");
            Rig.Copy middle = rig.copy("middle");
            Rig.Copy strict = rig.copy("strict");
            rig.sql("UPDATE top SET n = 1");
            rig.drain();
            assertThat(rig.check(middle)).isInstanceOf(TableCheck.Intact.class);

            rig.sql("UPDATE top SET id = 3 WHERE id = 2");
            rig.drain();
            Patience.await().until(() -> rig.check(middle) instanceof TableCheck.ChangesMissed);

            Rig.Copy low = rig.copy("low");
            rig.sql("DELETE FROM top WHERE id = 1");
            rig.drain();
            Patience.await().until(() -> rig.check(low) instanceof TableCheck.ChangesMissed);
            assertThat(rig.check(strict)).isInstanceOf(TableCheck.Intact.class);
        }
    }

    @ParameterizedTest
    @CsvSource({"MYSQL,FULL", "MARIADB,FULL", "MYSQL,DEFAULT", "MARIADB,DEFAULT"})
    void eachChangeHasTheColumnsOfItsTime(Product product, String metadata) {
        try (Rig rig = new Rig(product)) {
            Rig.Copy copy = alterWhileStopped(rig, metadata);
            List<Change> changes = rig.drain();
            assertThat(changes)
                    .map(change ->
                            change.schema().columns().stream().map(Column::name).toList() + " " + change.after())
                    .containsExactly("[id, v, n] ('1', 'x', '1')", "[id, m, w] ('1', '1', 'q')");
            assertThat(rig.check(copy))
                    .isInstanceOfSatisfying(
                            TableCheck.Intact.class,
                            intact -> assertThat(intact.table().schema().columns())
                                    .filteredOn(
                                            column -> intact.rewrittenColumns().contains(column.id()))
                                    .map(Column::name)
                                    .containsExactly("m", "w"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aStatementWhoseTriggerWritesToAnotherDatabaseIsReported(Product product) {
        try (Rig rig = new Rig(product);
                MysqlDatabase other = rig.database.server().createDatabase()) {
            rig.sql(TABLE);
            other.execute(
                    "CREATE TABLE plain (id int)",
                    "CREATE TABLE source (id int)",
                    "CREATE TRIGGER copies AFTER INSERT ON source FOR EACH ROW INSERT INTO " + rig.table("t")
                            + " (id) VALUES (NEW.id)");
            rig.follow("t");
            Rig.Copy copy = rig.copy("t");

            if (product == Product.MYSQL) {
                other.execute("SET binlog_format = STATEMENT", "INSERT INTO plain VALUES (1)");
                rig.drain();
                assertThat(rig.check(copy)).isInstanceOf(TableCheck.Intact.class);
            }
            other.execute("SET binlog_format = STATEMENT", "INSERT INTO source VALUES (1)");

            assertThat(rig.drain()).isEmpty();
            assertThat(rig.check(copy)).isInstanceOf(TableCheck.ChangesMissed.class);
        }
    }

    private static Rig.Copy alterWhileStopped(Rig rig, String metadata) {
        rig.sql("CREATE TABLE t (id int PRIMARY KEY, v text, n int)", "INSERT INTO t VALUES (1, 'x', 0)");
        rig.follow("t");
        Rig.Copy copy = rig.copy("t");
        Position stopped = rig.log.position();
        ValuesTest.withMetadata(
                rig,
                metadata,
                "UPDATE t SET n = 1",
                "ALTER TABLE t DROP v",
                "ALTER TABLE t RENAME COLUMN n TO m",
                "ALTER TABLE t ADD w text",
                "UPDATE t SET w = 'q'");
        rig.restart(stopped);
        return copy;
    }
}
