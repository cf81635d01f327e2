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
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisDeployment;
import io.millrace.fixture.RedisSentinel;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import org.junit.jupiter.api.Test;

/** Redis loses writes that it had acknowledged, while the source is idle. */
class RedisLossIT {
    @Test
    void aRedisThatRestartsEmptyIsRebuilt() {
        try (RedisServer redis = RedisServer.start();
                Scenario shop = running(on(redis.database(0)).intoHashes().intoStreams())) {
            redis.kill();
            assertThat(shop.awaitError(ENTITY).required("message").asString()).contains(Integer.toString(redis.port()));
            redis.restart();

            awaitBothMatch(shop);
            shop.awaitState("ACTIVE");
            assertThat(story(shop.redis().entries(STREAM))).containsExactly("truncate", "insert 1", "insert 2");
            Notifications.await(shop, "WARNING", "copied again");
            Notifications.await(shop, "INFO", "Recovered");
        }
    }

    @Test
    void aReplicaThatWasBehindGetsTheRestFromTheJournal() {
        try (RedisServer primary = RedisServer.start();
                RedisServer replica = primary.startReplica();
                Scenario shop = on(replica.database(0))) {
            String hashes = shop.pipeline().addAgent("redis", primary.credentials());
            String streams = shop.pipeline().addAgent("redis-streams", primary.credentials());
            running(shop);
            replica.awaitLevelWith(primary);
            replica.promote();
            shop.sql(insertRows(3, 102), "DELETE FROM t WHERE id = 1");
            shop.await(() -> assertThat(primary.commands().xlen(STREAM)).isEqualTo(103));
            shop.pipeline().tryCredentials(hashes, replica.credentials()).ok();
            shop.pipeline().tryCredentials(streams, replica.credentials()).ok();

            awaitBothMatch(shop);
            assertThat(settledLength(shop)).isEqualTo(103);
            Notifications.await(shop, "WARNING", "gone back in time");
        }
    }

    @Test
    void whatAnOldMappingWroteDoesNotComeBackWithAnOldDump() {
        try (RedisServer redis = RedisServer.start();
                Scenario shop = running(on(redis.database(0)).intoHashes())) {
            redis.commands().save();
            shop.pipeline().save("""
          {"table": "public.t", "exclude": ["v"], "keyMapping": {"prefix": "new", "separator": ":", "keys": ["id"]}}""");
            shop.awaitState("ACTIVE");
            redis.kill();
            redis.restart();

            shop.awaitHashesMatch("new:", "SELECT id, n FROM t");
            shop.await(() -> assertThat(shop.redis().hashes("public::")).isEmpty());
        }
    }

    @Test
    void anOldMappingAlsoGoesIfRedisWasRestoredWhileTheEntityWasHeld() {
        try (RedisServer redis = RedisServer.start();
                Scenario shop = running(on(redis.database(0)).intoHashes())) {
            redis.commands().save();
            shop.pipeline().save("""
                    {"table": "public.t", "keyMapping": {"prefix": "new", "separator": ":", "keys": ["id"]}}""");
            shop.await(() -> assertThat(shop.redis().hashes("public::")).isEmpty());
            shop.awaitState("ACTIVE");
            shop.pipeline().stop();
            shop.awaitState("HOLD");

            redis.kill();
            redis.restart();
            shop.pipeline().command("sync/redo");

            shop.awaitHashesMatch("new:", "TABLE t");
            shop.awaitState("ACTIVE");
            assertThat(shop.redis().hashes("public::")).isEmpty();
        }
    }

    @Test
    void aDeletedRowDoesNotComeBackWithARestoreBetweenACopysScanAndItsEnd() {
        try (RedisServer redis = RedisServer.start();
                FaultyProxy network = FaultyProxy.before(redis.port());
                Scenario shop = on(redis.database(0))) {
            Settings patient = Settings.NONE.with(Setting.COMMAND_TIMEOUT_SECONDS, 60L);
            running(shop.into("redis", redis.database(0).credentials("", network.address(), patient), "{}"));
            redis.commands().save();
            shop.sql("DELETE FROM t WHERE id = 1");
            shop.awaitHashesMatch("t");

            // The sweep reads this key's columns after its scan, which has not met the deleted row.
            shop.redis().commands().hset(key(9), "id", "9");
            FaultyProxy.Fault afterScan = network.holdRequest(key(9));
            shop.pipeline().command("sync/redo");
            afterScan.awaitStruck();
            redis.kill();
            redis.restart();
            network.cut();

            shop.awaitState("ACTIVE");
            shop.awaitHashesMatch("t");
        }
    }

    @Test
    void aSentinelFailoverUnderLoadLosesAndRepeatsNothing() {
        RedisSentinel redis = RedisSentinel.start();
        try (Scenario shop = running(on(redis).intoHashes().intoStreams())) {
            redis.replica().awaitLevelWith(redis.primary());
            try (Writer writer = new Writer(shop.database(), random -> "UPDATE t SET n = n + 1 WHERE id = 1")) {
                redis.failOver();
                writer.awaitMore(200);
            }

            awaitBothMatch(shop);
            assertThat(settledLength(shop)).isEqualTo(2 + shop.database().number("SELECT n FROM t WHERE id = 1"));
        }
    }

    @Test
    void repeatedLossIsReportedRatherThanRebuiltInALoop() {
        try (Scenario shop = running(Scenario.create().intoHashes())) {
            for (int loss = 1; loss <= 4; loss++) {
                shop.redis().commands().flushdb();
                shop.awaitHashesMatch("t");
                shop.awaitState("ACTIVE");
            }
            shop.await(() -> {
                if (shop.pipeline().states().contains("ACTIVE")) {
                    shop.redis().commands().flushdb();
                }
                assertThat(shop.pipeline().status(ENTITY).toString()).contains("keeps losing");
            });

            shop.awaitHashesMatch("t");
        }
    }

    @Test
    void aUserMayChooseToStopInstead() {
        try (Scenario shop = Scenario.create()) {
            running(shop.into("redis", shop.redis().credentials(), "{\"onTargetLoss\": \"STOP\"}"));
            shop.redis().commands().flushdb();
            assertThat(shop.awaitError(ENTITY).required("remedy").asString()).contains("sync/redo");
            assertThat(shop.redis().hashes("public::")).isEmpty();

            shop.pipeline().command("sync/redo");
            shop.awaitHashesMatch("t");
        }
    }

    @Test
    void onAnEvictingServerStreamsAreRefusedAndHashesWorkWithAWarning() {
        try (RedisServer redis = RedisServer.start("maxmemory 5mb", "maxmemory-policy allkeys-lru");
                Scenario shop = on(redis.database(0)).intoHashes().intoStreams()) {
            shop.sql(TABLE);
            assertThat(shop.pipeline().trySave(ENTITY).body()).contains("allowEviction");
            shop.replicate("{\"table\": \"public.t\", \"target\": \"redis\"}");
            shop.sql("INSERT INTO t SELECT g, repeat('x', 300), 0 FROM generate_series(1, 30000) g");

            Notifications.await(shop, "WARNING", "evict");
            shop.sql("TRUNCATE t; INSERT INTO t VALUES (1, 'after', 0)");
            shop.awaitHashesMatch("t");
        }
    }

    @Test
    void onAnEvictingServerALookUpIsRefusedAndAnExistingOneShowsAnError() {
        String entity = """
                {"table": "public.u", "rename": {"id": "number"}, "outputs": [{"type": "hash", "key": "u:{number}"}%s]}""";
        String lookUp = ", {\"type\": \"string\", \"key\": \"by:{email}\", \"value\": \"{number}\"}";
        try (RedisServer redis = RedisServer.start("maxmemory 50mb");
                Scenario shop = on(redis.database(0)).intoHashes()) {
            shop.sql("CREATE TABLE u (id int PRIMARY KEY, email text UNIQUE); INSERT INTO u VALUES (1, 'a')");
            shop.replicate(entity.formatted(lookUp));

            redis.commands().configSet("maxmemory-policy", "allkeys-lru");

            assertThat(shop.awaitError("public.u").required("message").asString())
                    .contains("by:{email}", "allkeys");
            shop.sql("UPDATE u SET email = 'b'");
            shop.await(() -> assertThat(redis.commands().keys("by:*")).containsExactly("by:b"));
            assertThat(shop.pipeline().trySave(entity.formatted(lookUp)).body())
                    .contains("by:{email}", "noeviction", "allowEviction");

            shop.replicate(entity.formatted(""));
            shop.await(() -> assertThat(redis.commands().keys("by:*")).isEmpty());
            assertThat(redis.commands().keys("millrace:*:places:*")).isEmpty();
        }
    }

    private static Scenario on(RedisDeployment redis) {
        return Scenario.on(MillraceProcess.shared(), PostgresServer.shared().createDatabase(), redis);
    }
}
