package io.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.SourceDatabase;
import java.util.HexFormat;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A limit on the rate makes a copy of a small table take many chunks, and long enough to be interrupted. */
class ResumedCopiesIT {
    private static final int ROWS = 3000;
    private static final int ROWS_PER_SECOND = 600;

    /** Two chunks may be in flight, and the cursor may lag by the checkpoint's last second. */
    private static final int MOST_REPEATED = ROWS_PER_SECOND * 3 / 2;

    private static final String LIMITED = "?rowsPerSecond=" + ROWS_PER_SECOND;

    @AutoClose
    private static final MillraceProcess MILLRACE = MillraceProcess.start();

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mysql", "mariadb", "mongodb"})
    void aCopyGoesOnAfterAKillAndStillSweeps(String source) {
        CountedRows rows = CountedRows.create(source, ROWS);
        SourceDatabase database = rows.database();
        String name = rows.entity();
        String key = rows.keyPrefix();
        try (Scenario shop = Scenario.on(
                        MILLRACE, database, RedisServer.shared().createDatabase())
                .intoHashes()) {
            shop.redis().commands().hset(key + 0, rows.keyField(), "0");
            shop.pipeline().save(name);
            shop.pipeline().command("sync/start" + LIMITED + "&snapshotWriteMethod=TRUNCATE_INSERT");
            awaitKeys(shop, key, ROWS / 2);

            MILLRACE.kill();
            int before = shop.redis().keysWith(key).size();
            MILLRACE.restart();
            shop.awaitState("ACTIVE");

            assertThat(before).isLessThan(ROWS);
            assertThat(rowsWritten(shop)).isLessThan(ROWS - before + MOST_REPEATED);
            assertThat(shop.pipeline().status(name).at("/snapshot/rowsCopied").asInt())
                    .isEqualTo(ROWS);
            assertThat(shop.redis().keysWith(key)).hasSize(ROWS).doesNotContain(key + 0);
            Verify.assertClean(shop);
        }
    }

    @Test
    void aCopyGoesOnAfterAHoldAndItsCursorShowsNoKey() {
        try (Scenario shop = Scenario.on(MILLRACE).intoHashes()) {
            shop.sql(
                    "CREATE TABLE t (id text PRIMARY KEY, v int)",
                    "INSERT INTO t SELECT 'private' || g, g FROM generate_series(1, " + ROWS + ") g");
            shop.pipeline().save("public.t");
            shop.pipeline().command("sync/start" + LIMITED);
            awaitKeys(shop, "public::t::", ROWS / 2);
            shop.pipeline().stop();
            shop.awaitState("HOLD");
            assertThat(shop.pipeline().status("public.t").required("owed").asString())
                    .isEqualTo("COPY");
            assertThat(shop.api()
                            .get("/actuator/health/pipelines/" + shop.pipeline().id())
                            .json()
                            .at("/details/owed")
                            .toString())
                    .contains("public.t", "COPY");
            assertThat(shop.redis().hashes("millrace:").toString())
                    .contains("owes copy")
                    .doesNotContain("private", HexFormat.of().formatHex("private".getBytes(UTF_8)));

            shop.sql("UPDATE t SET v = -v WHERE v % 100 = 0", "DELETE FROM t WHERE v % 100 = 1");
            shop.pipeline().command("sync/start?rowsPerSecond=100000");
            shop.awaitState("ACTIVE");

            shop.awaitHashesMatch("t");
            assertThat(rowsWritten(shop)).isLessThan(ROWS + MOST_REPEATED);
        }
    }

    @Test
    void aRestoredRedisOwesAgainWhatItOwedThen() {
        try (RedisServer redis = RedisServer.start();
                Scenario shop = Scenario.on(
                                MILLRACE, CountedRows.create("postgresql", ROWS).database(), redis.database(0))
                        .intoHashes()) {
            shop.pipeline().save("public.t");
            shop.pipeline().command("sync/start" + LIMITED);
            awaitKeys(shop, "public::t::", ROWS / 6);
            redis.commands().save();
            shop.sql("UPDATE t SET n = 1 WHERE id % 100 = 0", "DELETE FROM t WHERE id % 100 = 1");
            awaitKeys(shop, "public::t::", ROWS / 2);

            redis.kill();
            redis.restart();

            shop.awaitHashesMatch("t");
            shop.awaitState("ACTIVE");
        }
    }

    @Test
    void aCopyReachesEveryRowAlthoughColumnsChangeMoreOftenThanItTakes() {
        try (Scenario shop = Scenario.on(
                        MILLRACE,
                        CountedRows.create("postgresql", ROWS).database(),
                        RedisServer.shared().createDatabase())
                .intoHashes()) {
            shop.pipeline().save("public.t");
            shop.pipeline().command("sync/start" + LIMITED);

            for (int fifth = 1; fifth < 5; fifth++) {
                awaitKeys(shop, "public::t::", fifth * ROWS / 5);
                shop.sql("ALTER TABLE t ADD c" + fifth + " int DEFAULT " + fifth);
            }
            awaitKeys(shop, "public::t::", ROWS);
            assertThat(rowsWritten(shop)).isLessThan(ROWS * 3 / 2);

            shop.awaitHashesMatch("t");
        }
    }

    @Test
    void aCopyEndsWhilePartitionsAreAdded() {
        try (Scenario shop = Scenario.on(MILLRACE).intoHashes()) {
            shop.sql(
                    "CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id)",
                    "CREATE TABLE t0 PARTITION OF t FOR VALUES FROM (0) TO (10000)",
                    "INSERT INTO t SELECT generate_series(1, " + ROWS + ")");
            shop.pipeline().save("public.t");
            shop.pipeline().command("sync/start" + LIMITED);

            for (int n = 1; n < 10; n++) {
                awaitKeys(shop, "public::t::", n * ROWS / 10);
                shop.sql(
                        "CREATE TABLE t%1$d PARTITION OF t FOR VALUES FROM (%1$d0000) TO (%2$d0000)"
                                .formatted(n, n + 1),
                        "INSERT INTO t VALUES (" + n + "0000)");
            }

            shop.awaitState("ACTIVE");
            shop.awaitHashesMatch("t");
            assertThat(rowsWritten(shop)).isLessThan(ROWS + MOST_REPEATED);
        }
    }

    private static void awaitKeys(Scenario shop, String prefix, int count) {
        shop.await(() -> assertThat(shop.redis().keysWith(prefix).size()).isGreaterThanOrEqualTo(count));
    }

    /** Returns how many rows the running process has written for the pipeline. */
    private static int rowsWritten(Scenario shop) {
        return Metrics.of(shop, "millrace_snapshot_rows_total");
    }
}
