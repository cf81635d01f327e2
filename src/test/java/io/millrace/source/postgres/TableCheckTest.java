package io.millrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.source.Baseline;
import io.millrace.source.ChangeLog;
import io.millrace.source.TableCheck;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the log does not tell. In the statements, {@code @} is the publication and {@code |} ends a transaction. */
class TableCheckTest {
    private static final String P3 = " p3 FOR VALUES FROM (20) TO (30)";

    @AutoClose
    private final Rig rig = new Rig();

    private ChangeLog log;

    @BeforeEach
    void follow() {
        rig.sql("""
                CREATE TYPE mood AS ENUM ('x'); ALTER TABLE t ADD e mood;
                CREATE TABLE p (id int PRIMARY KEY, n int) PARTITION BY RANGE (id);
                CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10);
                CREATE TABLE p2 PARTITION OF p FOR VALUES FROM (10) TO (20); INSERT INTO p VALUES (1), (11)
                """);
        log = rig.follow("t", "p");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY)",
                "ALTER PUBLICATION @ DROP TABLE t | ALTER PUBLICATION @ ADD TABLE t",
                "ALTER PUBLICATION @ SET (publish = 'insert')",
                "DROP PUBLICATION @",
                "ALTER TABLE t RENAME TO away | DELETE FROM away | ALTER TABLE away RENAME TO t"
            })
    void aSpellOutsideTheLogIsNoticedAfterItHasBeenRepaired(String statements) {
        assertThat(after("t", statements)).isInstanceOf(TableCheck.ChangesMissed.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "TRUNCATE p1 | INSERT INTO p VALUES (2) | ANALYZE p1",
                "TRUNCATE p1, p2",
                "DROP TABLE p1",
                "ALTER TABLE p DETACH PARTITION p1 | ALTER TABLE p ATTACH PARTITION p1 FOR VALUES FROM (0) TO (10)",
                "CREATE TABLE p3 (LIKE p) | INSERT INTO p3 VALUES (21) | ALTER TABLE p ATTACH PARTITION" + P3,
                "CREATE TABLE p3 (LIKE p); INSERT INTO p3 VALUES (21); ALTER TABLE p ATTACH PARTITION" + P3,
                "CREATE TABLE p3 PARTITION OF p DEFAULT | INSERT INTO p VALUES (21) | TRUNCATE p3"
            })
    void rowsThatCameOrWentWithAPartitionAreNoticed(String statements) {
        assertThat(after("p", statements)).isInstanceOf(TableCheck.ChangesMissed.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TABLE p3 PARTITION OF p DEFAULT; INSERT INTO p VALUES (21)",
                "CREATE TABLE p3 (LIKE p); ALTER TABLE p ATTACH PARTITION" + P3 + " | INSERT INTO p VALUES (21)",
                "VACUUM FULL p",
                "TRUNCATE p | INSERT INTO p VALUES (2)",
                "ALTER TABLE p RENAME n TO m | ANALYZE p | CREATE INDEX ON p (m)"
            })
    void whatMovesNoRowsBehindTheLogsBackCausesNoCopy(String statements) {
        assertThat(after("p", statements))
                .isInstanceOfSatisfying(
                        TableCheck.Intact.class,
                        intact -> assertThat(intact.rewrittenColumns()).isEmpty());
    }

    @ParameterizedTest
    @ValueSource(strings = {"VACUUM FULL t", "TRUNCATE t", "ALTER TYPE mood ADD VALUE 'y'", "ALTER TABLE t DROP v"})
    void neitherDoesMaintenanceOfAPlainTable(String statements) {
        assertThat(((TableCheck.Intact) after("t", statements)).rewrittenColumns())
                .isEmpty();
    }

    @Test
    void columnsWhoseValuesChangedWithoutAWriteAreNamedOnce() {
        TableCheck.Intact intact = (TableCheck.Intact) after("t", """
                ALTER TABLE t ADD tier text NOT NULL DEFAULT 'free', ALTER n TYPE int USING n + 1;
                ALTER TYPE mood RENAME VALUE 'x' TO 'y'
                """);

        assertThat(intact.rewrittenColumns()).containsExactlyInAnyOrder(3, 4, 5);
        TableCheck.Intact again = (TableCheck.Intact) check(intact.baseline());
        assertThat(again.rewrittenColumns()).isEmpty();
        assertThat(again.baseline()).isEqualTo(intact.baseline());
        assertThat(((TableCheck.Intact) after("p", "ALTER TABLE p ALTER n TYPE bigint")).rewrittenColumns())
                .containsExactly(2);
    }

    @Test
    void aLockedPartitionOnlyPutsTheAnswerOff() throws SQLException {
        Baseline baseline = rig.baseline("p");
        rig.sql("TRUNCATE p1");
        try (Connection ddl = rig.database.connect()) {
            ddl.setAutoCommit(false);
            ddl.createStatement().execute("LOCK p");

            assertThat(((TableCheck.Intact) check(baseline)).baseline()).isEqualTo(baseline);
            ddl.commit();
        }

        assertThat(check(baseline)).isInstanceOf(TableCheck.ChangesMissed.class);
    }

    @Test
    void aDroppedTableIsGone() {
        assertThat(after("t", "DROP TABLE t")).isInstanceOf(TableCheck.Gone.class);
    }

    private TableCheck after(String table, String statements) {
        Baseline baseline = rig.baseline(table);
        assertThat(check(baseline)).isInstanceOf(TableCheck.Intact.class);
        rig.sql(statements.replace("@", rig.slot).split("\\|", -1));
        if (statements.startsWith("TRUNCATE")) {
            rig.drain(log);
        }
        rig.source.follow(Rig.tables("t", "p"));
        return check(baseline);
    }

    private TableCheck check(Baseline baseline) {
        return rig.source.check(List.of(baseline)).get(0);
    }
}
