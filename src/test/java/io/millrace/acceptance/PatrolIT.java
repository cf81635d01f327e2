package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.TWO_ROWS;
import static io.millrace.acceptance.Samples.insertRows;
import static io.millrace.acceptance.Samples.key;
import static io.millrace.acceptance.Samples.running;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.cluster.api.sync.RedisClusterCommands;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.MongoServer;
import io.millrace.fixture.MongoTestDatabase;
import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.TestUser;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PatrolIT {
    private static final String EACH_SECOND = "{\"patrolPeriodSeconds\": 1}";
    private static final String REPAIRS = "millrace_patrol_repairs_total";
    private static final String LEFT = "millrace_patrol_differences_left";

    @AutoClose
    private final Scenario shop = Scenario.create();

    private final RedisClusterCommands<String, String> redis = shop.redis().commands();

    @Test
    void repairsWritesThatTheBinlogLacks() throws SQLException {
        MysqlDatabase database = MysqlServer.shared(MysqlServer.Product.MARIADB).createDatabase();
        try (Scenario maria = Scenario.on(
                MillraceProcess.shared(), database, RedisServer.shared().createDatabase())) {
            maria.into("redis", maria.redis().credentials(), EACH_SECOND).sql(TABLE, TWO_ROWS);
            maria.replicate(database.name() + ".t");
            awaitProof(maria, database.name() + ".t");

            try (Connection connection = database.connect();
                    Statement unlogged = connection.createStatement()) {
                unlogged.execute("SET sql_log_bin = 0");
                unlogged.execute("UPDATE t SET v = 'unlogged' WHERE id = 1");
                unlogged.execute("DELETE FROM t WHERE id = 2");
                unlogged.execute("INSERT INTO t VALUES (3, 'c', 0)");
            }

            maria.awaitHashesMatch(database.name() + "::t::", "SELECT * FROM t");
            maria.await(() -> assertThat(Metrics.of(maria, REPAIRS)).isEqualTo(3));
            Notifications.await(maria, "WARNING", "The patrol found differences that no logged change explains");
        }
    }

    @Test
    void repairsWritesToRedisButKeepsWhatAMergingCopyKeptAndForeignFields() {
        redis.hset(key(99), "id", "99");
        redis.hset(key(1), "visits", "7");
        running(patrolled("{\"patrolPeriodSeconds\": 1, \"nullValue\": \"OMIT\"}"), "INSERT INTO t VALUES (3), (4)");
        Notifications.await(shop, "WARNING", "0 repaired, 1 left alone");

        redis.hset(key(1), "v", "drifted");
        redis.del(key(2));
        redis.hset(key(3), Map.of("v", "should be absent", "visits", "8"));
        shop.await(() -> assertThat(Metrics.of(shop, REPAIRS)).isEqualTo(3));

        assertThat(redis.hgetall(key(1))).isEqualTo(Map.of("id", "1", "v", "a", "n", "0", "visits", "7"));
        assertThat(redis.hgetall(key(3))).isEqualTo(Map.of("id", "3", "visits", "8"));
        assertThat(redis.exists(key(2), key(99))).isEqualTo(2);
        assertThat(Metrics.of(shop, LEFT)).isOne();
        assertThat(verifiedAt(shop, ENTITY)).isZero();

        redis.del(key(99));
        awaitProof(shop, ENTITY);
        assertThat(Notifications.all(shop)).containsOnlyOnce(" 0 repaired, 1 left alone");
        assertThat(redis.objectIdletime(key(4))).isGreaterThanOrEqualTo(2);
        assertThat(TestUser.admin(shop.millrace())
                        .pages()
                        .get("/ui" + shop.pipeline().path("/entities/") + entityId())
                        .ok()
                        .body())
                .containsSubsequence("Live changes", "Flowing", "Owed", "Nothing", "Last verified", "<time");
    }

    @Test
    void onlyReportsAStaleDocumentWhoseRepairWouldRemoveAForeignField() {
        MongoTestDatabase database = MongoServer.shared().createDatabase();
        try (Scenario mongo = Scenario.on(
                MillraceProcess.shared(), database, RedisServer.shared().createDatabase())) {
            database.insert("t", "{_id: 1, v: 'a'}", "{_id: 2, v: 'b'}");
            mongo.into("redis", mongo.redis().credentials(), EACH_SECOND).replicate(database.name() + ".t");
            RedisClusterCommands<String, String> hashes = mongo.redis().commands();
            String prefix = database.name() + "::t::";

            hashes.hset(prefix + 1, Map.of("v", "drifted", "visits", "7"));
            hashes.hset(prefix + 2, "v", "drifted");

            mongo.await(() -> assertThat(Metrics.of(mongo, REPAIRS)).isOne());
            mongo.await(() -> assertThat(Metrics.of(mongo, LEFT)).isOne());
            assertThat(hashes.hgetall(prefix + 1)).containsEntry("visits", "7");
            assertThat(hashes.hget(prefix + 2, "v")).isEqualTo("b");
        }
    }

    @Test
    void leavesAloneWhatIsMeantToDiffer() {
        patrolled(EACH_SECOND).sql(TABLE, TWO_ROWS);
        shop.replicate(
                entity("expiring", "\"settings\": {\"ttlSeconds\": 3600, \"allowMissing\": false}"),
                entity("stopping", "\"settings\": {\"onTargetLoss\": \"STOP\"}"),
                entity("partial", "\"allowedOperations\": [\"INSERT\", \"DELETE\"]"),
                entity("off", "\"settings\": {\"patrolPeriodSeconds\": 0}"),
                entity("held", "\"settings\": {}"),
                """
                {"table": "public.t", "name": "outputs", "outputs": [{"type": "hash", "key": "outputs::t::{id}"}]}""");
        shop.pipeline().stop("held");
        shop.awaitState("HOLD", "held");
        redis.del("expiring::t::1", "stopping::t::1");
        redis.hset("outputs::t::2", "visits", "7");
        for (String scope : new String[] {"partial", "off", "held"}) {
            redis.hset(scope + "::t::2", "v", "drifted");
        }

        // The second repair of a key is of a pass that began after all the writes above.
        for (int round = 0; round < 2; round++) {
            for (String scope : new String[] {"expiring", "stopping", "outputs"}) {
                redis.hset(scope + "::t::2", "v", "drifted");
            }
            for (String scope : new String[] {"expiring", "stopping", "outputs"}) {
                shop.await(() -> assertThat(redis.hget(scope + "::t::2", "v")).isEqualTo("b"));
            }
        }

        assertThat(redis.exists("expiring::t::1", "stopping::t::1")).isZero();
        assertThat(redis.hget("outputs::t::2", "visits")).isEqualTo("7");
        for (String scope : new String[] {"partial", "off", "held"}) {
            assertThat(redis.hget(scope + "::t::2", "v")).as(scope).isEqualTo("drifted");
        }
    }

    @Test
    void onlyReportsExtrasThatAnotherProgramMayHaveWritten() {
        patrolled(EACH_SECOND).sql(TABLE, TWO_ROWS);
        shop.replicate("""
                {"table": "public.t", "outputs": [
                  {"type": "set", "key": "all", "value": "{id}"}, {"type": "string", "key": "by:{v}", "value": "{id}", "unique": true}]}""");
        awaitProof(shop, ENTITY);

        redis.sadd("all", "theirs");
        redis.set("by:theirs", "7");

        shop.await(() -> assertThat(Metrics.of(shop, LEFT)).isEqualTo(2));
        assertThat(redis.smembers("all")).containsExactlyInAnyOrder("1", "2", "theirs");
        assertThat(redis.get("by:theirs")).isEqualTo("7");
    }

    @Test
    void anAccountThatMayNotScanIsToldOnceAndStillGetsRepairs() {
        String user = RedisServer.shared().createUser("~public::* +hset +hgetall +del +select");
        running(shop.into("redis", ((RedisDatabase) shop.redis()).credentials(user), EACH_SECOND));
        Notifications.await(shop, "INFO", "The patrol cannot check all of it");

        redis.hset(key(1), "v", "drifted");
        Notifications.await(shop, "WARNING", "1 repaired, 0 left alone");

        assertThat(Notifications.all(shop))
                .containsOnlyOnce("The patrol cannot")
                .doesNotContain("keeps failing");
        assertThat(verifiedAt(shop, ENTITY)).isZero();
    }

    @Test
    void aPassGoesOnAfterAKillAndRemovesOnlyOrphansBesideLiveChanges() {
        patrolled("{\"patrolPeriodSeconds\": 0}").sql(TABLE, insertRows(1, 3000));
        shop.pipeline().save(ENTITY);
        shop.pipeline().command("sync/start?snapshotWriteMethod=TRUNCATE_INSERT");
        shop.awaitState("ACTIVE");
        redis.hset(key(1), "v", "drifted");
        configure("{\"patrolPeriodSeconds\": 1, \"patrolRowsPerSecond\": 20}");
        shop.await(() -> assertThat(Metrics.of(shop, REPAIRS)).isOne());
        Notifications.await(shop, "WARNING", "1 repaired so far");
        configure("{\"patrolPeriodSeconds\": 3600, \"patrolRowsPerSecond\": 20}");

        shop.millrace().kill();
        redis.hset(key(1), "v", "behind the cursor");
        redis.hset(key(3000), "v", "drifted");
        redis.hset(key(9999), "id", "9999");
        shop.millrace().restart();
        configure("{\"patrolPeriodSeconds\": 3600, \"patrolRowsPerSecond\": 2000}");
        int[] inserted = {0};
        shop.await(() -> {
            shop.sql("INSERT INTO t VALUES (%d, 'new', 0)".formatted(- ++inserted[0]));
            assertThat(Notifications.all(shop)).contains("3 repaired, 0 left alone");
        });

        assertThat(redis.hget(key(1), "v")).isEqualTo("behind the cursor");
        shop.sql("UPDATE t SET n = 1 WHERE id = 1");
        shop.awaitHashesMatch("t");
    }

    private Scenario patrolled(String settings) {
        return shop.into("redis", shop.redis().credentials(), settings);
    }

    private void configure(String settings) {
        shop.pipeline().configure(targetId(), settings);
    }

    private String targetId() {
        return shop.pipeline().status(ENTITY).at("/targets/0/agentId").asString();
    }

    private String entityId() {
        return shop.pipeline().status(ENTITY).required("entityId").asString();
    }

    private static String entity(String name, String rest) {
        return "{\"table\": \"public.t\", \"name\": \"%s\", \"scope\": \"%s\", %s}".formatted(name, name, rest);
    }

    private static void awaitProof(Scenario scenario, String entity) {
        scenario.await(() -> assertThat(verifiedAt(scenario, entity)).isPositive());
    }

    private static long verifiedAt(Scenario scenario, String entity) {
        return scenario.pipeline().status(entity).path("verifiedAtMs").asLong(0);
    }
}
