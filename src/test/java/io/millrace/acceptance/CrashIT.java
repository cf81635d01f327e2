package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.STREAM;
import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.awaitBothMatch;
import static io.millrace.acceptance.Samples.insertRows;
import static io.millrace.acceptance.Samples.key;
import static io.millrace.acceptance.Samples.running;
import static io.millrace.acceptance.Samples.settledLength;
import static io.millrace.acceptance.Samples.story;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Settings;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.util.FileSystemUtils;

/** The service is killed, or loses its connections to Redis, at the worst moments. */
class CrashIT {
    private final MillraceProcess millrace = MillraceProcess.shared();

    private final RedisDatabase redis = RedisServer.shared().createDatabase();

    private final FaultyProxy network = FaultyProxy.before(RedisServer.shared().port());

    private final Credentials throughProxy = redis.credentials("", network.address(), Settings.NONE);

    private final Scenario shop = Scenario.on(millrace, PostgresServer.shared().createDatabase(), redis)
            .into("redis", throughProxy, "{}")
            .into("redis-streams", throughProxy, "{\"batchSize\": 100}");

    /** The service needs the proxy to remove its checkpoints. */
    @AfterEach
    void closeTheProxyLast() {
        try (network) {
            shop.close();
        }
    }

    @Test
    void theSourceIsNotAcknowledgedBeforeRedisHasTheChange() throws IOException {
        PostgresDatabase database =
                running(shop, "CREATE TABLE unpublished (x int)").database();
        network.stall();
        database.execute("INSERT INTO t VALUES (5, 'e', 0)");
        String afterInsert = database.value("SELECT pg_current_wal_lsn()");
        database.execute("INSERT INTO unpublished SELECT generate_series(1, 10000)");
        String readAllAt = awaitReadAll(database);
        // Two more reports to the source, each of which could have confirmed too much.
        shop.await(() -> assertThat(database.column(
                        "SELECT r.reply_time > ?::timestamptz + '2 s' FROM pg_stat_replication r"
                                + " JOIN pg_stat_activity a USING (pid) WHERE a.datname = current_database()",
                        readAllAt))
                .containsExactly("t"));
        assertThat(database.value(
                        "SELECT confirmed_flush_lsn < ?::pg_lsn FROM pg_replication_slots WHERE database = current_database()",
                        afterInsert))
                .isEqualTo("t");

        millrace.kill();
        network.cut();
        network.restore();
        FileSystemUtils.deleteRecursively(Journals.folder(shop));
        millrace.restart();

        awaitBothMatch(shop);
        assertThat(settledLength(shop)).isEqualTo(3);
    }

    @Test
    void rowsThatShareALogPositionOrCommitOutOfOrderArriveOnce() throws SQLException {
        running(shop);
        try (Connection early = shop.database().connect();
                Statement statement = early.createStatement()) {
            early.setAutoCommit(false);
            statement.execute("INSERT INTO t VALUES (6, 'begun first', 0)");
            shop.sql("INSERT INTO t VALUES (7, 'committed first', 0)");
            shop.awaitEntries(STREAM, 3);
            FaultyProxy.Fault midway = network.holdRequest("_key\r\n$15\r\n" + key(2000));
            shop.sql("COPY t FROM PROGRAM 'seq -f %g,x,0 100 5099' CSV");
            midway.awaitStruck();
            millrace.kill();
            millrace.restart();
            shop.awaitEntries(STREAM, 5003);
            // The dead process's batch arrives after its successor's.
            midway.release();
            early.commit();
        }

        awaitBothMatch(shop);
        assertThat(settledLength(shop)).isEqualTo(5004);
    }

    @Test
    void aCrashDuringTheSnapshotLosesNeitherRowsNorDeletes() {
        shop.sql(TABLE, insertRows(1, 20_000));
        shop.pipeline().save(ENTITY);
        FaultyProxy.Fault midway = network.holdRequest(key(15_000));
        shop.pipeline().start();
        midway.awaitStruck();
        shop.await(() -> assertThat(redis.commands().exists(key(1), STREAM)).isEqualTo(2));
        millrace.kill();
        shop.sql("DELETE FROM t WHERE id = 1");
        millrace.restart();
        shop.awaitState("ACTIVE");
        midway.release();

        awaitBothMatch(shop);
    }

    @Test
    void aReplyLostDuringTheSnapshotRepeatsNothingAndStartsNothingOver() {
        shop.sql(TABLE, insertRows(1, 5000));
        FaultyProxy.Fault lost = network.loseReplyTo("_key\r\n$15\r\n" + key(2000));
        shop.replicate(ENTITY);

        assertThat(lost.hasStruck()).isTrue();
        assertThat(settledLength(shop)).isEqualTo(5000);
    }

    @Test
    void retriesDoNotDuplicateStreamEntries() {
        running(shop).sql(insertRows(3, 100_002));
        for (int entries = 5000; entries < 100_000; entries += 5000) {
            long wanted = entries;
            shop.await(() -> assertThat(redis.commands().xlen(STREAM)).isGreaterThan(wanted));
            if (entries == 20_000) {
                millrace.kill();
                millrace.restart();
            } else {
                network.cut();
            }
        }

        assertThat(settledLength(shop)).isEqualTo(100_002);
        // The hashes are waited for by their last row, since a count passes through every lower value on the way.
        shop.await(() -> assertThat(redis.commands().exists(Samples.key(-1))).isEqualTo(1));
        assertThat(redis.commands().keys("millrace:*"))
                .as("a checkpoint for each target, and the stream's note")
                .hasSize(3)
                .anyMatch(key -> key.endsWith(":streams"));
        assertThat(redis.commands().dbsize()).isEqualTo(100_003 + 1 + 3);
    }

    @Test
    void afterARestartEachEntityGoesBackToWhatItWasDoing() {
        running(shop, "CREATE TABLE t2 (LIKE t INCLUDING ALL)", "CREATE TABLE t3 (LIKE t INCLUDING ALL)");
        shop.replicate("public.t2");
        shop.pipeline().stop("public.t2");
        shop.pipeline().save("public.t3");
        millrace.kill();
        shop.sql("DELETE FROM t WHERE id = 1", "INSERT INTO t2 TABLE t", "INSERT INTO t3 TABLE t");
        millrace.restart();

        awaitBothMatch(shop);
        assertThat(shop.pipeline().states(ENTITY, "public.t2", "public.t3")).containsExactly("ACTIVE", "HOLD", "HOLD");
        assertThat(redis.commands().keys("*t[23]*")).isEmpty();
        shop.pipeline().start();
        assertThat(shop.awaitEntries("public:t2", 1).get(0)).containsEntry("_snapshot", "false");
        assertThat(shop.awaitEntries("public:t3", 1).get(0)).containsEntry("_snapshot", "true");
        assertThat(story(redis.entries(STREAM))).containsExactly("insert 1", "insert 2", "delete 1");
    }

    /** Returns the server's time by which it had sent all of its log. */
    private String awaitReadAll(PostgresDatabase database) {
        String end = database.value("SELECT pg_current_wal_lsn()");
        shop.await(() -> assertThat(database.column(
                        "SELECT r.sent_lsn >= ?::pg_lsn FROM pg_stat_replication r"
                                + " JOIN pg_stat_activity a USING (pid) WHERE a.datname = current_database()",
                        end))
                .containsExactly("t"));
        return database.value("SELECT now()");
    }
}
