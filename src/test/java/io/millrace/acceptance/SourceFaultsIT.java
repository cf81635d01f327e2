package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.STREAM;
import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.TWO_ROWS;
import static io.millrace.acceptance.Samples.awaitBothMatch;
import static io.millrace.acceptance.Samples.insertRows;
import static io.millrace.acceptance.Samples.running;
import static io.millrace.acceptance.Samples.settledLength;
import static io.millrace.acceptance.Samples.story;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PgBouncer;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.model.pipeline.Credentials;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

class SourceFaultsIT {
    private static final PostgresServer POSTGRES = PostgresServer.shared();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT pg_drop_replication_slot('%s')",
                "SELECT pg_replication_slot_advance('%s', pg_current_wal_lsn())"
            })
    void aSlotThatIsGoneOrAheadMeansAMarkerAndANewCopy(String tampering) {
        PostgresDatabase database = POSTGRES.createDatabase();
        String role = POSTGRES.createRole("SUPERUSER");
        try (Scenario shop = running(on(database, database.credentials(role)))) {
            lockOut(shop, role);
            shop.sql(
                    "DELETE FROM t WHERE id = 1",
                    tampering.formatted(database.slots().get(0)));
            shop.sql("ALTER ROLE " + role + " LOGIN");

            awaitBothMatch(shop);
            assertThat(story(shop.redis().entries(STREAM)))
                    .containsExactly("insert 1", "insert 2", "truncate", "insert 2");
            Notifications.await(shop, "WARNING", "no longer has the changes");
        }
    }

    @Test
    void anInvalidatedSlotMeansAMarkerAndANewCopy() {
        try (PostgresServer postgres = PostgresServer.start("max_slot_wal_keep_size=1MB")) {
            PostgresDatabase database = postgres.createDatabase();
            String role = postgres.createRole("SUPERUSER");
            try (Scenario shop = running(on(database, database.credentials(role)))) {
                lockOut(shop, role);
                shop.sql("DELETE FROM t WHERE id = 1");
                shop.await(() -> {
                    shop.sql("UPDATE t SET n = n + 1", "SELECT pg_switch_wal()", "CHECKPOINT");
                    assertThat(database.value("SELECT wal_status FROM pg_replication_slots"))
                            .isEqualTo("lost");
                });
                shop.sql("ALTER ROLE " + role + " LOGIN");

                awaitBothMatch(shop);
                assertThat(story(shop.redis().entries(STREAM))).contains("truncate");
            }
        }
    }

    @Test
    void aSourceThatIsAwayShowsTheCauseAndThenLosesNothing() {
        PostgresDatabase database = POSTGRES.createDatabase();
        String role = POSTGRES.createRole("SUPERUSER");
        try (Scenario shop = running(on(database, database.credentials(role)))) {
            assertThat(lockOut(shop, role)).contains(role);
            assertThat(shop.api().get("/actuator/health").body()).contains("DOWN");
            assertThat(shop.api().get("/actuator/health/readiness").status()).isEqualTo(200);
            shop.sql(insertRows(3, 100), "ALTER ROLE " + role + " LOGIN");

            shop.awaitState("ACTIVE");
            assertThat(settledLength(shop)).isEqualTo(100);
        }
    }

    @Test
    void aCrashOfPostgresRepeatsNothingAndAStandbyThatWasBehindIsCopiedAgain() {
        try (PostgresServer primary = PostgresServer.start()) {
            PostgresDatabase database = primary.createDatabase();
            try (Scenario shop = running(on(database, database.credentials()))) {
                shop.sql(insertRows(3, 100));
                shop.awaitEntries(STREAM, 100);
                primary.kill();
                primary.restart();
                assertThat(settledLength(shop)).isEqualTo(100);

                try (PostgresServer standby = primary.startStandby()) {
                    standby.awaitLevelWith(primary);
                    standby.promote();
                    shop.sql("DELETE FROM t WHERE id > 1");
                    awaitBothMatch(shop);
                    PostgresDatabase promoted = standby.database(database.name());
                    shop.pipeline()
                            .tryCredentials(shop.sourceId(), promoted.credentials())
                            .ok();

                    shop.await(() -> assertThat(shop.redis().hashes("public::")).hasSize(101));
                    shop.await(() -> assertThat(shop.redis().fold(STREAM)).hasSize(101));
                }
            }
        }
    }

    @Test
    void aStartThatWaitsForAnOpenTransactionNamesIt() throws SQLException {
        try (Scenario shop = Scenario.create().intoHashes();
                Connection application = shop.database().connect();
                Statement statement = application.createStatement()) {
            shop.sql(TABLE, TWO_ROWS);
            application.setAutoCommit(false);
            statement.execute("INSERT INTO t VALUES (99, 'open', 0)");
            shop.pipeline().save(ENTITY);
            shop.pipeline().start();
            String pid = Integer.toString(application.unwrap(PGConnection.class).getBackendPID());
            shop.await(() -> assertThat(shop.pipeline()
                            .status(ENTITY)
                            .at("/errorState/message")
                            .asString(""))
                    .contains(pid));

            application.commit();
            shop.awaitHashesMatch("t");
            shop.await(() -> assertThat(shop.database().slots()).hasSize(1));
        }
    }

    @Test
    void rowLevelSecurityGivesAnErrorAndNeverAPartialCopy() {
        PostgresDatabase database = POSTGRES.createDatabase();
        String role = POSTGRES.createRole("REPLICATION");
        database.execute(
                TABLE,
                TWO_ROWS,
                "GRANT SELECT ON t TO " + role,
                "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY half ON t USING (id = 1)");
        try (Scenario shop = on(database, database.credentials(role))) {
            shop.pipeline().save(ENTITY);
            shop.pipeline().command("sync/one-time-snapshot");
            assertThat(shop.awaitError(ENTITY).required("remedy").asString()).contains("BYPASSRLS");
            assertThat(shop.redis().hashes("public::")).isEmpty();

            shop.sql("ALTER ROLE " + role + " BYPASSRLS");
            awaitBothMatch(shop);
        }
    }

    @Test
    void everythingWorksThroughAPoolerInTransactionMode() {
        PostgresDatabase database = POSTGRES.createDatabase();
        try (PgBouncer pooler = PgBouncer.start(POSTGRES);
                Scenario shop = on(database, pooler.credentials(database))) {
            running(shop, "ALTER TABLE t ALTER v SET STORAGE EXTERNAL; INSERT INTO t VALUES (3, repeat('x', 9000), 0)")
                    .sql("UPDATE t SET id = id + 10");

            awaitBothMatch(shop);
        }
    }

    private static Scenario on(PostgresDatabase database, Credentials credentials) {
        return Scenario.on(
                        MillraceProcess.shared(),
                        database,
                        credentials,
                        RedisServer.shared().createDatabase())
                .intoHashes()
                .intoStreams();
    }

    /** Returns the error that the entity shows for it. */
    private static String lockOut(Scenario shop, String role) {
        shop.sql(
                "ALTER ROLE " + role + " NOLOGIN",
                "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = '" + role + "'");
        return shop.awaitError(ENTITY).required("message").asString();
    }
}
