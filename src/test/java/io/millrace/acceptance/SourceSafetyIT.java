package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.TWO_ROWS;
import static io.millrace.acceptance.Samples.awaitBothMatch;
import static io.millrace.acceptance.Samples.running;
import static io.millrace.acceptance.Samples.settledLength;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import io.millrace.source.postgres.connection.PostgresOptions;
import org.junit.jupiter.api.Test;

/** Millrace never breaks or holds up the application, and asks little of its DBA. */
class SourceSafetyIT {
    private static final PostgresServer POSTGRES = PostgresServer.shared();

    @Test
    void publishingDoesNotBreakWritesToATableWithoutAKey() {
        try (Scenario shop = running(Scenario.create().intoStreams())) {
            shop.sql("CREATE TABLE nokey (x int)", "INSERT INTO nokey VALUES (1)", "UPDATE nokey SET x = 2");
            shop.pipeline().save("public.nokey");
            shop.pipeline().start();
            String remedy = shop.awaitError("public.nokey").required("remedy").asString();
            shop.sql("UPDATE nokey SET x = 3");
            assertThat(remedy).contains("REPLICA IDENTITY");
            assertThat(settledLength(shop)).isEqualTo(2);

            shop.pipeline().command("sync/one-time-snapshot", "public.nokey");
            shop.awaitState("HOLD", "public.nokey");
            assertThat(shop.redis().entries("public:nokey"))
                    .singleElement()
                    .matches(entry -> entry.get("x").equals("3"));
            shop.sql("UPDATE nokey SET x = 4");
        }
    }

    @Test
    void logDoesNotPileUpBehindAnIdleTable() {
        try (Scenario shop = running(Scenario.create().intoHashes().intoStreams());
                PostgresDatabase other = POSTGRES.createDatabase()) {
            other.execute("CREATE TABLE noise AS SELECT repeat('x', 500) FROM generate_series(1, 50000)");

            Samples.awaitLogReleased(shop);
            assertThat(shop.pipeline().status(ENTITY).required("lagMs").asLong())
                    .isLessThan(30_000);
            assertThat(settledLength(shop)).isEqualTo(2);
        }
    }

    @Test
    void aRoleThatOwnsNothingWorksWithThePublicationOfADba() {
        PostgresDatabase database = POSTGRES.createDatabase();
        String role = POSTGRES.createRole("REPLICATION");
        database.execute(
                TABLE,
                TWO_ROWS,
                "CREATE TABLE t2 (LIKE t INCLUDING ALL); INSERT INTO t2 TABLE t",
                "GRANT SELECT ON t, t2 TO " + role,
                "CREATE PUBLICATION by_dba FOR TABLE t");
        Credentials credentials = database.credentials(
                role,
                POSTGRES.address(),
                Tls.OFF,
                Settings.NONE
                        .with(PostgresOptions.PUBLICATION_NAME, "by_dba")
                        .with(PostgresOptions.SLOT_NAME, database.name()));
        try (Scenario shop = Scenario.on(
                        MillraceProcess.shared(),
                        database,
                        credentials,
                        RedisServer.shared().createDatabase())
                .intoHashes()
                .intoStreams()) {
            shop.pipeline().save(ENTITY, "public.t2");
            shop.pipeline().start();
            String remedy = shop.awaitError("public.t2").required("remedy").asString();
            shop.awaitState("ACTIVE", ENTITY);
            shop.sql("DELETE FROM t WHERE id = 1");
            awaitBothMatch(shop);

            shop.sql(Remedies.statement(remedy, "ALTER PUBLICATION"));
            shop.awaitHashesMatch("t2");

            // The publication does not change, so only Millrace knows that it passed the table over for a while.
            shop.pipeline().stop(ENTITY);
            shop.pipeline().save("{\"table\": \"public.t\", \"snapshotOnly\": true}");
            shop.awaitState("HOLD", ENTITY);
            shop.sql("UPDATE t SET n = 9; UPDATE t2 SET n = 9");
            shop.awaitHashesMatch("t2");
            shop.pipeline().save("{\"table\": \"public.t\", \"snapshotOnly\": false}");
            shop.pipeline().start();
            awaitBothMatch(shop);

            shop.pipeline().delete();
            shop.await(() -> assertThat(database.slots()).isEmpty());
            assertThat(database.column("SELECT tablename FROM pg_publication_tables"))
                    .containsOnly("t", "t2");
        }
    }

    @Test
    void whereTheLogIsNotSetUpACopyWorksAndFollowingNamesTheFix() {
        try (PostgresServer plain = PostgresServer.start("wal_level=replica");
                Scenario shop = Scenario.on(
                                MillraceProcess.shared(),
                                plain.createDatabase(),
                                RedisServer.shared().createDatabase())
                        .intoHashes()) {
            shop.sql(TABLE, TWO_ROWS);
            shop.pipeline().save(ENTITY);
            shop.pipeline().command("sync/one-time-snapshot");
            shop.awaitState("HOLD");
            shop.awaitHashesMatch("t");
            assertThat(shop.database().number("SELECT count(*) FROM pg_publication"))
                    .isZero();

            shop.sql("DELETE FROM t WHERE id = 1");
            shop.pipeline().start();
            assertThat(shop.awaitError(ENTITY).required("remedy").asString()).contains("wal_level");
            plain.restart("wal_level=logical");
            shop.awaitState("ACTIVE");
            shop.awaitHashesMatch("t");
        }
    }
}
