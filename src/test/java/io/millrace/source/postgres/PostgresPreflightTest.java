package io.millrace.source.postgres;

import static io.millrace.source.postgres.Rig.T;
import static io.millrace.source.postgres.Rig.tables;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Patience;
import io.millrace.fixture.PostgresServer;
import io.millrace.model.change.TableName;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Finding.Outcome;
import io.millrace.source.ChangeLog;
import io.millrace.source.Source;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PostgresPreflightTest {
    @Test
    void aReadyServerPassesWithWarningsAndStaysUntouched() {
        try (Rig rig = new Rig()) {
            String abandoned = rig.slot + "_old";
            rig.database.rows("SELECT pg_create_logical_replication_slot(?, 'pgoutput')", abandoned);

            List<Finding> findings = rig.source.preflight(tables("t"));

            assertThat(texts(findings, Outcome.FAILED)).isEmpty();
            assertThat(texts(findings, Outcome.WARNING)).contains("max_slot_wal_keep_size", abandoned);
            assertThat(texts(findings, Outcome.PASSED)).contains("public.t can be", "replication connection");
            assertThat(rig.published()).isEmpty();
            assertThat(rig.database.slots()).containsExactly(abandoned);
        }
    }

    @Test
    void everyMissingSettingAndGrantIsNamedInThePlatformsTerms() {
        try (PostgresServer server = PostgresServer.start("wal_level=replica", "max_replication_slots=0");
                Rig rig = new Rig(server)) {
            rig.sql("ALTER TABLE t ENABLE ROW LEVEL SECURITY");
            Source source = rig.source(rig.database.credentials(server.createRole("")));

            assertThat(texts(source.preflight(tables("t", "absent")), Outcome.FAILED))
                    .contains("wal_level = 'logical'", "REPLICATION;", "max_replication_slots", "CREATE PUBLICATION")
                    .contains("GRANT SELECT", "BYPASSRLS", "public.absent does not exist");
            assertThat(rig.source.follow(tables("t")).get(T).message()).contains("wal_level");
            assertThat(rig.published()).isEmpty();
            assertThat(Rig.copy(rig.source, T)).hasSize(2);

            rig.sql("CREATE ROLE cloudsqlsuperuser");
            assertThat(texts(source.preflight(List.of()), Outcome.FAILED)).contains("cloudsql.logical_decoding");
            rig.sql("CREATE ROLE rds_superuser");
            assertThat(texts(source.preflight(List.of()), Outcome.FAILED))
                    .contains("rds.logical_replication", "GRANT rds_replication");
        }
    }

    @Test
    void everyOfferedStatementRunsAsItIsShownAndRemovesItsFinding() throws SQLException {
        try (PostgresServer server = PostgresServer.start("wal_level=replica");
                Rig rig = new Rig(server)) {
            rig.sql(
                    "ALTER TABLE t ENABLE ROW LEVEL SECURITY",
                    "CREATE UNLOGGED TABLE \"un logged\" (id int PRIMARY KEY)",
                    "CREATE TABLE \"key'less\" (v text)");
            rig.database.rows("SELECT pg_create_physical_replication_slot(?)", rig.slot + "_old");
            Source source = rig.source(rig.database.credentials(server.createRole("")));
            Set<TableName> tables = tables("t", "un logged", "key'less");

            assertThat(runOffered(rig, source.preflight(tables)))
                    .contains("ALTER SYSTEM SET wal_level = 'logical';", "SELECT pg_reload_conf();")
                    .anyMatch(statement -> statement.contains("pg_drop_replication_slot"));
            server.restart();
            // The tables that could not be published before are now asked for.
            assertThat(runOffered(rig, source.preflight(tables))).hasSize(2);

            List<Finding> findings = source.preflight(tables);
            assertThat(texts(findings, Outcome.FAILED)).isEmpty();
            assertThat(findings).flatMap(finding -> finding.fix().statements()).isEmpty();
        }
    }

    @Test
    void millraceNeverBecomesTheSynchronousStandby() {
        try (PostgresServer server = PostgresServer.start("synchronous_commit=local", "max_replication_slots=1");
                Rig rig = new Rig(server)) {
            ChangeLog log = rig.follow("t");
            assertThat(Rig.problemOf(() -> rig.baseline("t")).remedy()).contains("max_replication_slots");
            assertThat(rig.source.follow(tables("t")))
                    .as("with its own slot as the last")
                    .isEmpty();

            rig.sql("ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()");

            assertThat(Rig.failureOf(log).message()).contains("synchronous_standby_names");
            assertThat(Rig.problemOf(() -> rig.open(log.position())))
                    .isEqualTo(rig.source.follow(tables("t")).get(T));
            Patience.await().until(() -> rig.database.number("SELECT count(*) FROM pg_stat_replication") == 0);
        }
    }

    @Test
    void releasesFromBeforeMay2025AreKnownToLoseChanges() {
        assertThat(PostgresPreflight.losesChanges(17, 4)).isTrue();
        assertThat(PostgresPreflight.losesChanges(14, 17)).isTrue();
        assertThat(PostgresPreflight.losesChanges(17, 5)).isFalse();
        assertThat(PostgresPreflight.losesChanges(18, 0)).isFalse();
    }

    /** Sends each statement as one command, as psql -c and the consoles of managed services do. */
    private static List<String> runOffered(Rig rig, List<Finding> findings) throws SQLException {
        List<String> offered = findings.stream()
                .flatMap(finding -> finding.fix().statements().stream())
                .distinct()
                .toList();
        String url = "jdbc:postgresql://" + rig.database.server().address() + "/" + rig.database.name()
                + "?preferQueryMode=simple";
        try (Connection connection = DriverManager.getConnection(url, PostgresServer.USER, PostgresServer.PASSWORD);
                Statement console = connection.createStatement()) {
            for (String statement : offered) {
                console.execute(statement);
            }
        }
        return offered;
    }

    private static String texts(List<Finding> findings, Outcome outcome) {
        return findings.stream()
                .filter(finding -> finding.outcome() == outcome)
                .map(finding -> finding.message() + " " + finding.remedy() + "\n")
                .reduce("", String::concat);
    }
}
