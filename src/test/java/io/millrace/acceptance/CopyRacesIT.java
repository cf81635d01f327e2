package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisContents;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Forces each race between a mirror's copy and its live changes, by holding the copy at a request to the source. */
class CopyRacesIT {
    private static final String NAME = "public.t";
    private static final String KEY = "public::t::";

    /** A value of this size is stored out of line, so an update that leaves it alone does not log it. */
    private static final String LARGE = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 400) n)";

    private final PostgresDatabase database = PostgresServer.shared().createDatabase();

    @AutoClose
    private final FaultyProxy network =
            FaultyProxy.before(PostgresServer.shared().port());

    private Scenario scenario() {
        return Scenario.on(
                        MillraceProcess.shared(),
                        database,
                        database.credentials(PostgresServer.USER, network.address(), Tls.OFF, Settings.NONE),
                        RedisServer.shared().createDatabase())
                .intoHashes();
    }

    /** Starts a copy, and returns once it has read the rows of that query and has written none of them. */
    private FaultyProxy.Fault pauseAfterRead(String columns, Runnable start) {
        FaultyProxy.Fault read = network.holdRequest("COPY (SELECT " + columns);
        start.run();
        read.awaitStruck();
        FaultyProxy.Fault position = network.holdRequest("pg_current_wal_insert_lsn");
        read.release();
        position.awaitStruck();
        return position;
    }

    @Test
    void changesArriveDuringACopyAndItsOlderRowsDoNotOverwriteThem() {
        try (Scenario shop = scenario()) {
            shop.sql(
                    "CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t SELECT generate_series(1, 5), 'old'");
            shop.pipeline().save(NAME);
            FaultyProxy.Fault paused = pauseAfterRead("\"id\"", shop.pipeline()::start);

            shop.sql(
                    "UPDATE t SET v = 'new' WHERE id = 1",
                    "DELETE FROM t WHERE id = 2",
                    "UPDATE t SET id = 30 WHERE id = 3",
                    "INSERT INTO t VALUES (6, 'new')");
            shop.awaitHashesMatch(KEY, "SELECT * FROM t WHERE id IN (1, 6, 30)");
            assertThat(freshness(shop)).isEqualTo("SNAPSHOT, flowing, owes COPY");
            paused.release();

            shop.awaitState("ACTIVE");
            shop.awaitHashesMatch("t");
            assertThat(freshness(shop)).isEqualTo("ACTIVE, flowing, owes NOTHING");
            assertThat(shop.pipeline().status(NAME).has("verifiedAtMs")).isFalse();
            long before = System.currentTimeMillis();
            Verify.assertClean(shop);
            shop.await(() -> assertThat(
                            shop.pipeline().status(NAME).path("verifiedAtMs").asLong(0))
                    .isGreaterThanOrEqualTo(before));
        }
    }

    @Test
    void aRowThatTheCopyLeavesOutIsWrittenWholeByItsChange() {
        try (Scenario shop = scenario()) {
            shop.sql(
                    "CREATE TABLE t (id int PRIMARY KEY, v text, large text, gone text)",
                    "INSERT INTO t VALUES (1, 'old', " + LARGE + ", 'x'), (2, 'old', '', 'x')");
            shop.replicate(NAME);
            shop.redis().commands().hset(KEY + 1, "large", "stale");
            FaultyProxy.Fault paused = pauseAfterRead("\"id\"", () -> shop.sql("ALTER TABLE t DROP gone"));

            shop.sql("UPDATE t SET v = 'new' WHERE id = 1");
            shop.await(
                    () -> assertThat(shop.redis().commands().hget(KEY + 1, "v")).isEqualTo("new"));
            paused.release();

            shop.awaitState("ACTIVE");
            shop.awaitHashesMatch("t");
        }
    }

    @Test
    void aRowWhoseChangeIsNotAllowedIsStillCopied() {
        try (Scenario shop = scenario()) {
            shop.sql("CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t VALUES (1, 'old')");
            shop.pipeline().save("{\"table\": \"public.t\", \"allowedOperations\": [\"INSERT\", \"DELETE\"]}");
            FaultyProxy.Fault paused = pauseAfterRead("\"id\"", shop.pipeline()::start);

            shop.sql("UPDATE t SET v = 'new'", "INSERT INTO t VALUES (2, 'old')");
            shop.awaitHashesMatch(KEY, "SELECT * FROM t WHERE id = 2");
            paused.release();

            shop.awaitState("ACTIVE");
            shop.awaitHashesMatch(KEY, "SELECT id, 'old' AS v FROM t");
        }
    }

    @Test
    void anEntityWithoutDeletesKeepsARowThatIsUpdatedAndDeletedDuringItsCopy() {
        try (Scenario shop = scenario()) {
            shop.sql(
                    "CREATE TABLE t (id int PRIMARY KEY, v text, large text)",
                    "INSERT INTO t VALUES (1, 'old', " + LARGE + ")");
            shop.replicate("{\"table\": \"public.t\", \"allowedOperations\": [\"INSERT\", \"UPDATE\"]}");
            FaultyProxy.Fault paused =
                    pauseAfterRead("\"id\"", () -> shop.pipeline().command("sync/redo"));

            shop.sql("UPDATE t SET v = 'last'; DELETE FROM t");
            paused.release();

            shop.awaitState("ACTIVE");
            shop.awaitHashesMatch(KEY, "SELECT 1 AS id, 'last' AS v, " + LARGE + " AS large");
        }
    }

    @Test
    void anEntityWithoutDeletesKeepsARowThatCameAndWentAfterATruncateInMidCopy() {
        try (Scenario shop = scenario()) {
            shop.sql("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
            shop.replicate("{\"table\": \"public.t\", \"allowedOperations\": [\"INSERT\", \"TRUNCATE\"]}");
            FaultyProxy.Fault paused =
                    pauseAfterRead("\"id\"", () -> shop.pipeline().command("sync/redo"));

            shop.sql("TRUNCATE t; INSERT INTO t VALUES (2), (3); DELETE FROM t WHERE id = 2");
            shop.awaitHashesMatch(KEY, "SELECT generate_series(2, 3) AS id");
            paused.release();

            shop.awaitState("ACTIVE");
            shop.awaitHashesMatch(KEY, "SELECT generate_series(2, 3) AS id");
        }
    }

    @Test
    void aLookUpIsTakenFromATruncatedRowAlsoWhenItsBatchIsLost() {
        try (FaultyProxy toRedis = FaultyProxy.before(RedisServer.shared().port());
                Scenario shop = Scenario.on(
                        MillraceProcess.shared(), database, RedisServer.shared().createDatabase())) {
            shop.into("redis", ((RedisDatabase) shop.redis()).credentials("", toRedis.address(), Settings.NONE), "{}");
            shop.sql("CREATE TABLE t (id int PRIMARY KEY, v text UNIQUE)", "INSERT INTO t VALUES (1, 'a')");
            shop.replicate("""
                    {"table": "public.t", "outputs": [{"type": "string", "key": "by:{v}", "value": "row {id}"}]}""");
            FaultyProxy.Fault scan = toRedis.holdRequest("MATCH");
            shop.sql("TRUNCATE t");
            scan.awaitStruck();

            FaultyProxy.Fault lost = toRedis.holdRequest("row 2");
            shop.sql("INSERT INTO t VALUES (2, 'a')");
            lost.awaitStruck();
            toRedis.cut();
            scan.release();

            shop.await(() -> assertThat(freshness(shop)).isEqualTo("ACTIVE, flowing, owes NOTHING"));
            shop.await(() -> assertThat(shop.redis().commands().get("by:a")).isEqualTo("row 2"));
        }
    }

    @Test
    void aCopyWaitsForATransactionThatWroteBeforeItsTableWasPublishedAndForNoOther() throws SQLException {
        try (Scenario shop = scenario()) {
            shop.sql(
                    "CREATE TABLE t (id int PRIMARY KEY)",
                    "CREATE TABLE first (id int PRIMARY KEY)",
                    "CREATE TABLE other ()");
            shop.replicate("public.first");
            try (Connection writer = database.connect();
                    Connection bystander = database.connect()) {
                writer.createStatement().execute("BEGIN; INSERT INTO t VALUES (1)");
                bystander.createStatement().execute("BEGIN; INSERT INTO other DEFAULT VALUES");
                shop.pipeline().save(NAME);
                shop.pipeline().start();
                awaitWarning(shop, "waits for the transaction of pid");

                shop.sql("INSERT INTO t VALUES (2)");
                shop.awaitHashesMatch(KEY, "SELECT 2 AS id");
                writer.createStatement().execute("COMMIT");

                shop.awaitState("ACTIVE");
                shop.awaitHashesMatch("t");
            }
        }
    }

    @Test
    void aCopyWaitsUntilQueriesSeeACommitThatRedisHasAlready() throws Exception {
        try (PostgresServer server =
                        PostgresServer.start("synchronous_standby_names=away", "synchronous_commit=local");
                Scenario shop = Scenario.on(
                                MillraceProcess.shared(),
                                server.createDatabase(),
                                RedisServer.shared().createDatabase())
                        .intoHashes()) {
            shop.sql("CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t VALUES (1, '')");
            shop.replicate(NAME);
            // The log's first change to a table waits for its own commit, to look the table up.
            shop.sql("UPDATE t SET v = 'old'");
            shop.awaitHashesMatch("t");
            CompletableFuture<Void> commit =
                    CompletableFuture.runAsync(() -> shop.sql("SET synchronous_commit = on; UPDATE t SET v = 'new'"));
            shop.awaitHashesMatch(KEY, "SELECT 1 AS id, 'new' AS v");

            shop.pipeline().command("sync/redo");
            awaitWarning(shop, "waits for the transaction of pid");
            shop.database().rows("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
            commit.get();

            shop.awaitState("ACTIVE");
            assertThat(shop.redis().commands().hget(KEY + 1, "v")).isEqualTo("new");
        }
    }

    @Test
    void aTableThatIsRewrittenWhileAChunkWaitsForItsLockDoesNotReadAsEmpty() throws SQLException {
        try (Scenario shop = scenario();
                Connection rewriter = database.connect()) {
            shop.sql("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)");
            shop.pipeline().save(NAME);
            FaultyProxy.Fault lock = network.holdRequest("enable_seqscan");
            shop.pipeline().start();
            lock.awaitStruck();

            rewriter.createStatement().execute("BEGIN; ALTER TABLE t ALTER id TYPE int USING id + 0");
            lock.release();
            shop.await(() -> assertThat(
                            database.rows("SELECT pid FROM pg_locks WHERE relation = 't'::regclass AND NOT granted"))
                    .isNotEmpty());
            rewriter.createStatement().execute("COMMIT");

            shop.awaitState("ACTIVE");
            assertThat(shop.redis().keysWith(KEY)).hasSize(2);
        }
    }

    @Test
    void aLookUpThatAChangeGaveToAnotherRowStaysWithIt() {
        try (Scenario shop = scenario()) {
            shop.sql(
                    "CREATE TABLE t (id int PRIMARY KEY, v text UNIQUE)",
                    "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')",
                    "CREATE TABLE later (id int PRIMARY KEY)");
            shop.replicate("""
                    {"table": "public.t", "outputs": [{"type": "string", "key": "by:{v}", "value": "{id}"}]}""", "public.later");
            // The redo skips the delete, so Redis still names the deleted row as the holder of its look-up.
            shop.pipeline().stop(NAME);
            shop.awaitState("HOLD", NAME);
            shop.sql("DELETE FROM t WHERE id = 3", "INSERT INTO later VALUES (1)");
            shop.awaitHashesMatch("later");
            FaultyProxy.Fault paused =
                    pauseAfterRead("\"id\"", () -> shop.pipeline().command("sync/redo", NAME));

            shop.sql("UPDATE t SET v = 'c' WHERE id = 1", "UPDATE t SET v = 'a' WHERE id = 2");
            shop.await(() -> assertThat(shop.redis().commands().get("by:a")).isEqualTo("2"));
            paused.release();

            shop.awaitState("ACTIVE");
            assertThat(RedisContents.of(shop.redis()))
                    .filteredOn(line -> line.contains("by:"))
                    .map(line -> line.replaceFirst("string ", ""))
                    .containsExactly("by:a 2", "by:c 1");
            Verify.assertClean(shop);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"\"id\", \"invoice_id\" FROM", "\"id\", \"customer_id\""})
    void embeddedRowsMayChangeWhileTheirNotesOrTheirDocumentsAreCopied(String pausedColumns) {
        try (Scenario shop = scenario()) {
            Invoices invoices = new Invoices(shop).create(6);
            shop.pipeline().save(Invoices.ENTITY);
            FaultyProxy.Fault paused = pauseAfterRead(pausedColumns, shop.pipeline()::start);

            shop.sql(
                    "UPDATE line SET invoice_id = 2 WHERE id = 1",
                    "DELETE FROM line WHERE id = 5",
                    "INSERT INTO line VALUES (99, 4, 1, 1)");
            shop.await(() ->
                    assertThat(shop.redis().commands().exists(Invoices.key(4))).isOne());
            paused.release();
            shop.awaitState("ACTIVE");
            invoices.awaitMatch();

            // These find their old documents only if the copy has left the newer notes alone.
            invoices.change("DELETE FROM line WHERE id IN (1, 99)", "UPDATE line SET invoice_id = 1 WHERE id = 12");
            assertThat(shop.api().get("/metrics").body())
                    .containsPattern(
                            "millrace_rebuilds_total\\{.*" + shop.pipeline().id() + ".*} 0");
        }
    }

    @Test
    void aTruncateVoidsTheRowsThatWereReadBeforeIt() {
        try (Scenario shop = scenario()) {
            shop.sql("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)");
            shop.pipeline().save(NAME);
            FaultyProxy.Fault paused = pauseAfterRead("\"id\"", shop.pipeline()::start);

            shop.sql("INSERT INTO t VALUES (3)");
            shop.awaitHashesMatch(KEY, "SELECT 3 AS id");
            shop.sql("TRUNCATE t", "INSERT INTO t VALUES (4)");
            paused.release();

            shop.awaitHashesMatch("t");
            shop.awaitState("ACTIVE");
            shop.awaitHashesMatch("t");
        }
    }

    @Test
    void changesFlowWhileATruncateIsSweptEvenAcrossACrash() {
        try (MillraceProcess millrace = MillraceProcess.start();
                FaultyProxy toRedis = FaultyProxy.before(RedisServer.shared().port());
                Scenario shop =
                        Scenario.on(millrace, database, RedisServer.shared().createDatabase())) {
            shop.into("redis", ((RedisDatabase) shop.redis()).credentials("", toRedis.address(), Settings.NONE), "{}");
            shop.sql(
                    "CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t SELECT generate_series(1, 3), 'old'");
            shop.replicate(NAME);
            FaultyProxy.Fault scan = toRedis.holdRequest("MATCH");

            shop.sql("TRUNCATE t");
            scan.awaitStruck();
            shop.sql("INSERT INTO t VALUES (1, 'new')");
            shop.await(
                    () -> assertThat(shop.redis().commands().hget(KEY + 1, "v")).isEqualTo("new"));
            assertThat(freshness(shop)).isEqualTo("ACTIVE, flowing, owes SWEEP");
            millrace.kill();
            scan.release();
            millrace.restart();

            shop.awaitHashesMatch("t");
            shop.await(() -> assertThat(freshness(shop)).isEqualTo("ACTIVE, flowing, owes NOTHING"));
            shop.awaitHashesMatch("t");
        }
    }

    @Test
    void aScanGoesOnWhenItsTableIsTruncatedAgain() {
        try (FaultyProxy toRedis = FaultyProxy.before(RedisServer.shared().port());
                Scenario shop = Scenario.on(
                        MillraceProcess.shared(), database, RedisServer.shared().createDatabase())) {
            shop.into("redis", ((RedisDatabase) shop.redis()).credentials("", toRedis.address(), Settings.NONE), "{}");
            shop.sql(
                    "CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t SELECT generate_series(1, 3), 'old'");
            shop.replicate(NAME);
            FaultyProxy.Fault firstScan = toRedis.holdRequest("MATCH");
            shop.sql("TRUNCATE t");
            firstScan.awaitStruck();

            shop.sql("INSERT INTO t VALUES (2, 'between')", "TRUNCATE t", "INSERT INTO t VALUES (1, 'new')");
            shop.await(
                    () -> assertThat(shop.redis().commands().hget(KEY + 1, "v")).isEqualTo("new"));
            FaultyProxy.Fault secondScan = toRedis.holdRequest("MATCH");
            firstScan.release();
            secondScan.awaitStruck();

            shop.awaitHashesMatch("t");
            assertThat(freshness(shop)).isEqualTo("ACTIVE, flowing, owes SWEEP");
            secondScan.release();
            shop.await(() -> assertThat(freshness(shop)).isEqualTo("ACTIVE, flowing, owes NOTHING"));
            shop.awaitHashesMatch("t");
        }
    }

    private static void awaitWarning(Scenario shop, String text) {
        shop.await(
                () -> assertThat(shop.pipeline().status(NAME).path("errorState").toString())
                        .contains("WARNING", text));
    }

    private static String freshness(Scenario shop) {
        JsonNode status = shop.pipeline().status(NAME);
        return "%s, %s, owes %s"
                .formatted(
                        status.required("state").asString(),
                        status.required("changesFlowing").asBoolean() ? "flowing" : "paused",
                        status.required("owed").asString());
    }
}
