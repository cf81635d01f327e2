package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.cluster.api.sync.RedisClusterCommands;
import io.millrace.fixture.FaultyProxy;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisCluster;
import io.millrace.fixture.RedisContents;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.Waits;
import io.millrace.model.pipeline.Settings;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OutputsIT {

    private static final String TABLE = """
            CREATE TABLE c (id int PRIMARY KEY, email text UNIQUE, country text, n int NOT NULL DEFAULT 0);
            INSERT INTO c SELECT id, 'e' || id, 'land' || id % 3 FROM generate_series(1, 30) id""";

    private static final String INDEXES = """
            {"type": "hash", "key": "c:{id}", "field": "n", "value": "{n}"},
            {"type": "string", "key": "by-email:{email}", "value": "{id}"},
            {"type": "set", "key": "in:{country}", "value": "{id}"},
            {"type": "zset", "key": "by-n", "value": "{id}", "score": "{n}"},
            {"type": "hash", "key": "emails", "field": "{email}", "value": "{id}"}""";

    private static final String LIST = "{\"type\": \"list\", \"key\": \"log\", \"value\": \"{id} {n}\"}";

    private static final String EXPECTED = """
            SELECT line FROM c, unnest(ARRAY[
                'hash c:' || id || ' n ' || n, 'string by-email:' || email || ' ' || id, 'set in:' || country || ' ' || id,
                'zset by-n ' || id || ' ' || n || '.0', 'hash emails ' || email || ' ' || id]) line
            WHERE line IS NOT NULL""";

    @Test
    void indexesStayRightAcrossUpdatesASwapANewSnapshotAndATruncate() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql(TABLE);
            shop.replicate(entity(INDEXES));
            awaitIndexes(shop);

            shop.sql(
                    "UPDATE c SET country = 'new', email = 'changed' WHERE id = 1",
                    "UPDATE c SET email = NULL, country = NULL WHERE id = 2",
                    "UPDATE c SET id = 100 WHERE id = 3",
                    "DELETE FROM c WHERE id = 4",
                    swap(5, 6));
            awaitIndexes(shop);

            shop.pipeline().stop();
            shop.awaitState("HOLD");
            shop.sql(swap(7, 8), "DELETE FROM c WHERE id = 9", "UPDATE c SET country = 'far' WHERE id = 10");
            shop.pipeline().command("sync/redo?withSnapshot=true");
            awaitIndexes(shop);
            shop.sql("UPDATE c SET email = 'e9' WHERE id = 7", "INSERT INTO c VALUES (9, 'back')");
            awaitIndexes(shop);

            shop.sql("TRUNCATE c; INSERT INTO c VALUES (11, 'e12', 'land0'), (12, 'fresh', NULL)");
            awaitIndexes(shop);
            Verify.assertClean(shop);
            assertThat(shop.database().value("SELECT relreplident::text FROM pg_class WHERE relname = 'c'"))
                    .isEqualTo("d");
        }
    }

    @Test
    void verifyRepairsEachStructureAndPushesNothing() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql(TABLE);
            shop.replicate(entity(INDEXES + "," + LIST));
            awaitIndexes(shop);
            RedisClusterCommands<String, String> redis = shop.redis().commands();
            redis.del("by-email:e1");
            redis.smove("in:land1", "in:land2", "1");
            redis.zadd("by-n", 5, "2");
            redis.hset("emails", "stray", "3");
            redis.hset("c:4", "n", "wrong");

            assertThat(Verify.run(shop, "?repair=true").counts())
                    .isEqualTo("DONE, 2 missing, 2 stale, 2 extra, 6 repaired");
            awaitIndexes(shop);
            assertThat(redis.llen("log")).isEqualTo(30);
        }
    }

    @Test
    void changedOutputsRemoveTheOldOnesEvenFromTheSameKeysAndRepeatNoList() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql(TABLE);
            shop.replicate(entity("""
                    {"type": "string", "key": "c:{id}"}, {"type": "set", "key": "by-n", "value": "{id}"},
                    {"type": "set", "key": "old:{country}", "value": "{email}"},""" + LIST));
            shop.await(() -> assertThat(shop.redis().commands().scard("by-n")).isEqualTo(30));
            shop.pipeline().save(entity(INDEXES + "," + LIST));
            awaitIndexes(shop);
            assertThat(shop.redis().commands().llen("log")).isEqualTo(30);

            shop.pipeline().delete();
            Waits.await().until(() -> shop.redis().commands().keys("millrace:*").isEmpty());
        }
    }

    @Test
    void aRenamedColumnStopsTheEntityUntilItsOutputsFollow() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql(TABLE);
            shop.replicate(entity(INDEXES));
            shop.sql("ALTER TABLE c RENAME email TO mail", "UPDATE c SET mail = 'changed' WHERE id = 1");
            assertThat(shop.awaitError("public.c").toString()).contains("'email'", "renamed");
            shop.pipeline().save(entity(INDEXES.replace("{email}", "{mail}")));
            awaitIndexes(shop, EXPECTED.replace("|| email", "|| mail"));
        }
    }

    @Test
    void aLargeValueThatDidNotChangeIsStillInTheDocument() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql(
                    TABLE,
                    "ALTER TABLE c ALTER country SET STORAGE EXTERNAL",
                    "UPDATE c SET country = repeat('x', 9000)");
            shop.replicate(
                    entity("{\"type\": \"string\", \"key\": \"c:{id}\"}, {\"type\": \"list\", \"key\": \"log\"}"));
            shop.sql("UPDATE c SET n = 1 WHERE id = 1");
            String document = shop.database().value("SELECT row_to_json(c)::text FROM c WHERE id = 1");
            shop.await(() -> assertThat(shop.redis().commands().get("c:1")).isEqualTo(document));
            shop.await(
                    () -> assertThat(shop.redis().commands().lindex("log", -1)).isEqualTo(document));
        }
    }

    @Test
    void aCacheIsInvalidatedByChangesAndByATruncate() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql(TABLE);
            assertThat(shop.pipeline()
                            .trySave(entity("{\"type\": \"invalidate\", \"key\": \"user:{email}\"}"))
                            .body())
                    .contains("REPLICA IDENTITY");
            shop.replicate(entity("{\"type\": \"invalidate\", \"key\": \"user:{id}\"}"));
            RedisClusterCommands<String, String> redis = shop.redis().commands();
            Stream.of("1", "2", "3", "40", "settings").forEach(id -> redis.sadd("user:" + id, "cached"));
            shop.sql("UPDATE c SET id = 40 WHERE id = 1", "DELETE FROM c WHERE id = 2");
            shop.await(() -> assertThat(redis.keys("user:*")).containsExactlyInAnyOrder("user:3", "user:settings"));
            shop.sql("TRUNCATE c");
            shop.await(() -> assertThat(redis.keys("user:*")).containsExactly("user:settings"));
        }
    }

    @Test
    void aLostReplyAndAKillLeaveNoOldLookUpAndRepeatNoElement() {
        RedisDatabase keyspace = RedisServer.shared().createDatabase();
        MillraceProcess millrace = MillraceProcess.shared();
        try (FaultyProxy proxy = FaultyProxy.before(keyspace.server().port());
                Scenario shop = Scenario.on(millrace, PostgresServer.shared().createDatabase(), keyspace)
                        .into("redis", keyspace.credentials("", proxy.address(), Settings.NONE), "{}")) {
            writeThrough(shop, writer -> {
                proxy.loseReplyTo("RPUSH").awaitStruck();
                writer.awaitMore(50);
                millrace.kill();
                millrace.restart();
            });
        }
    }

    @Test
    void reshardingAndAFailoverLeaveNoOldLookUpAndRepeatNoElement() {
        RedisCluster cluster = RedisCluster.startWithReplicas();
        try (Scenario shop = Scenario.on(
                        MillraceProcess.shared(), PostgresServer.shared().createDatabase(), cluster)
                .intoHashes()) {
            writeThrough(shop, writer -> {
                cluster.failOver(cluster.owner(RedisCluster.slot("log")));
                long length = cluster.commands().llen("log");
                shop.await(() -> assertThat(cluster.commands().llen("log")).isGreaterThan(length + 200));
                cluster.moveSlot(RedisCluster.slot("log"));
                cluster.moveSlot(RedisCluster.slot("emails"));
            });
        }
    }

    private static void writeThrough(Scenario shop, Consumer<Writer> faults) {
        shop.sql(TABLE);
        shop.replicate(entity(INDEXES + "," + LIST));
        try (Writer writer = new Writer(
                shop.database(),
                random -> random.nextBoolean()
                        ? swap(1 + random.nextInt(15), 16 + random.nextInt(15))
                        : "UPDATE c SET n = n + 1, country = 'land" + random.nextInt(5) + "' WHERE id = "
                                + (1 + random.nextInt(30)))) {
            faults.accept(writer);
            writer.awaitMore(50);
        }
        awaitIndexes(shop);
        List<String> versions = shop.database().column("SELECT id || ' ' || generate_series(0, n) FROM c ORDER BY id");
        shop.await(() -> assertThat(shop.redis().commands().lrange("log", 0, -1).stream()
                        .sorted(Comparator.comparing(
                                element -> Integer.valueOf(element.substring(0, element.indexOf(' ')))))
                        .toList())
                .isEqualTo(versions));
    }

    private static String entity(String outputs) {
        return "{\"table\": \"public.c\", \"outputs\": [" + outputs + "]}";
    }

    /** By way of a temporary value, as the unique index demands. Each of the three updates counts in {@code n}. */
    private static String swap(int one, int other) {
        return """
                DO $$ DECLARE a text := (SELECT email FROM c WHERE id = ONE); b text := (SELECT email FROM c WHERE id = OTHER);
                BEGIN
                    UPDATE c SET n = n + 1, email = 'temporary' WHERE id = ONE;
                    UPDATE c SET n = n + 1, email = a WHERE id = OTHER;
                    UPDATE c SET n = n + 1, email = b WHERE id = ONE;
                END $$""".replace("ONE", "" + one).replace("OTHER", "" + other);
    }

    private static void awaitIndexes(Scenario shop) {
        awaitIndexes(shop, EXPECTED);
    }

    private static void awaitIndexes(Scenario shop, String query) {
        List<String> expected = shop.database().column(query).stream().sorted().toList();
        shop.await(() -> assertThat(RedisContents.of(shop.redis()).stream()
                        .filter(line -> !line.startsWith("list "))
                        .toList())
                .isEqualTo(expected));
    }
}
