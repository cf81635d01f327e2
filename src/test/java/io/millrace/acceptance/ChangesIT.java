package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.STREAM;
import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.TWO_ROWS;
import static io.millrace.acceptance.Samples.awaitBothMatch;
import static io.millrace.acceptance.Samples.key;
import static io.millrace.acceptance.Samples.running;
import static io.millrace.acceptance.Samples.story;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.Scenario;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("smoke")
class ChangesIT {
    private static final String OUT_OF_LINE = "ALTER TABLE t ALTER v SET STORAGE EXTERNAL";
    private static final String LARGE_ROW = "INSERT INTO t VALUES (3, repeat('x', 9000), 0)";

    @AutoClose
    private final Scenario shop = Scenario.create().intoHashes().intoStreams();

    @Test
    void aSingleChangeIsNotKeptWaitingForAFullBatch() {
        running(shop).sql("UPDATE t SET v = 'z' WHERE id = 1");

        List<Map<String, String>> entries = shop.awaitEntries(STREAM, 3);
        assertThat(entries.get(0)).containsEntry("_snapshot", "true");
        assertThat(entries.get(2))
                .containsAllEntriesOf(Map.of("_op", "update", "_snapshot", "false", "_key", key(1), "v", "z"));
        shop.awaitHashesMatch("t");
        assertThat(shop.pipeline().status(ENTITY).required("delivery").asString())
                .isEqualTo("exactly-once");
    }

    @Test
    void anUnchangedLargeValueIsNotWiped() {
        running(shop, OUT_OF_LINE, LARGE_ROW).sql("UPDATE t SET n = 1 WHERE id = 3");

        awaitBothMatch(shop);
        assertThat(shop.awaitEntries(STREAM, 4).get(3))
                .containsEntry("_unchanged", "[\"v\"]")
                .doesNotContainKey("v");
    }

    @Test
    void anUnchangedLargeValueComesFromTheOldRowWhereThatIsLogged() {
        running(shop, OUT_OF_LINE, LARGE_ROW, "ALTER TABLE t REPLICA IDENTITY FULL")
                .sql("UPDATE t SET n = 1 WHERE id = 3");

        assertThat(shop.awaitEntries(STREAM, 4).get(3).get("v")).hasSize(9000);
    }

    @Test
    void aPartialUpdateWithNoRowToLandOnNeverLeavesHalfAHash() {
        running(shop, OUT_OF_LINE, LARGE_ROW);
        shop.redis().commands().del(key(3));
        shop.sql(
                "UPDATE t SET n = 1 WHERE id = 3",
                "INSERT INTO t VALUES (4, repeat('y', 9000), 0); UPDATE t SET n = 1 WHERE id = 4",
                "UPDATE t SET id = 40 WHERE id = 4",
                "UPDATE t SET id = 41 WHERE id = 40; UPDATE t SET n = 2 WHERE id = 41; UPDATE t SET id = 42 WHERE id = 41");

        awaitBothMatch(shop);
    }

    @Test
    void aKeyChangeLeavesNoOldKey() {
        running(shop).sql("UPDATE t SET id = 10 WHERE id = 1");

        awaitBothMatch(shop);
        assertThat(story(shop.awaitEntries(STREAM, 4))).endsWith("delete 1", "insert 10");
    }

    @Test
    void aDeleteReachesTheRightKey() {
        running(shop).sql("DELETE FROM t WHERE id = 2");

        awaitBothMatch(shop);
        assertThat(story(shop.awaitEntries(STREAM, 3))).endsWith("delete 2");
    }

    @Test
    void aKeyThatADeleteWouldNotCarryIsRefusedWithTheStatementThatHelps() {
        shop.sql("CREATE TABLE t (id int PRIMARY KEY, v text NOT NULL UNIQUE, n int)", TWO_ROWS);
        String byValue = """
                {"table": "public.t", "keyMapping": {"prefix": "t", "separator": ":", "keys": ["v"]}}""";

        ApiClient.Response refusal = shop.pipeline().trySave(byValue);
        assertThat(refusal.status()).isEqualTo(400);
        shop.sql(Remedies.statement(refusal.json().required("remedy").asString(), "ALTER TABLE"));
        shop.replicate(byValue);
        shop.sql("UPDATE t SET v = 'z' WHERE id = 1", "DELETE FROM t WHERE id = 2");

        shop.awaitHashesMatch("t:", "SELECT v, id, n FROM t");
    }

    @Test
    void nullIsNeitherAStaleValueNorTheDefault() {
        shop.sql(TABLE, TWO_ROWS, "ALTER TABLE t ALTER n SET DEFAULT 7");
        shop.replicate(ENTITY, """
                {"table": "public.t", "name": "omitting", "target": "redis", "scope": "omit",
                 "settings": {"nullValue": "omit"}}""");
        shop.sql("UPDATE t SET v = NULL, n = NULL WHERE id = 1", "UPDATE t SET v = '' WHERE id = 2");

        shop.await(() -> assertThat(shop.redis().hashes("omit::"))
                .isEqualTo(
                        Map.of("omit::t::1", Map.of("id", "1"), "omit::t::2", Map.of("id", "2", "v", "", "n", "0"))));
        assertThat(shop.redis().commands().hgetall(key(1))).isEqualTo(Map.of("id", "1", "v", "", "n", ""));
        assertThat(shop.awaitEntries(STREAM, 4).get(2)).containsEntry("_nulls", "[\"v\",\"n\"]");
    }

    @Test
    void aTruncateRemovesOnlyThatTablesKeys() {
        shop.sql(TABLE, TWO_ROWS, "CREATE TABLE archive (LIKE t INCLUDING ALL)", "INSERT INTO archive TABLE t");
        shop.replicate("""
                {"table": "public.t", "keyMapping": {"prefix": "t", "separator": ":", "keys": ["id"]}}""", """
                {"table": "public.archive", "keyMapping": {"prefix": "t:archive", "separator": ":", "keys": ["id"]}}""");
        shop.redis().commands().hset("t:settings", "theme", "dark");
        shop.sql("TRUNCATE t; INSERT INTO t VALUES (9, 'new', 0)");

        shop.await(() -> assertThat(shop.redis().commands().keys("t:*"))
                .containsExactlyInAnyOrder("t:9", "t:archive:1", "t:archive:2", "t:settings"));
        assertThat(story(shop.awaitEntries(STREAM, 4))).containsExactly("insert 1", "insert 2", "truncate", "insert 9");
    }

    @Test
    void writesToOneKeyKeepTheirOrder() {
        running(shop).sql("""
                INSERT INTO t VALUES (8, 'x', 0); DELETE FROM t WHERE id = 8;
                DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (1, 'again', 0)""");

        awaitBothMatch(shop);
        assertThat(story(shop.awaitEntries(STREAM, 6))).endsWith("insert 8", "delete 8", "delete 1", "insert 1");
    }

    @Test
    void compositeKeysDoNotCollide() {
        shop.sql(
                "CREATE TABLE c (a text, b text, PRIMARY KEY (a, b))",
                "INSERT INTO c VALUES ('eu:west', '1'), ('eu', 'west:1'), ('{x}', '')");
        shop.replicate("""
                {"table": "public.c", "keyMapping": {"prefix": "c", "separator": ":", "keys": ["a", "b"]}}""");
        assertThat(shop.redis().hashes("c:")).containsOnlyKeys("c:eu\\:west:1", "c:eu:west\\:1", "c:{x}:");

        shop.sql("DELETE FROM c WHERE a = 'eu'");
        shop.await(() -> assertThat(shop.redis().hashes("c:")).containsOnlyKeys("c:eu\\:west:1", "c:{x}:"));
    }

    @Test
    void awkwardNamesReplicateLikeAnyOther() {
        shop.sql(
                "CREATE TABLE \"Order Items; x\" (\"Id\" int PRIMARY KEY, \"na\"\"me\" text, \"größe\" int)",
                "CREATE TABLE \"a*\" (id int PRIMARY KEY)",
                "CREATE TABLE ab (id int PRIMARY KEY)",
                "CREATE TABLE parent (id int PRIMARY KEY)",
                "CREATE TABLE child () INHERITS (parent)",
                "INSERT INTO \"Order Items; x\" VALUES (1, 'it''s', 2)",
                "INSERT INTO \"a*\" VALUES (1); INSERT INTO ab VALUES (1)",
                "INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2)");
        shop.replicate("public.Order Items; x", "public.a*", "public.ab", """
                {"table": "public.parent", "settings": {"ownRowsOnly": true}}""");
        shop.sql(
                "UPDATE \"Order Items; x\" SET \"größe\" = 3",
                "UPDATE child SET id = 3; INSERT INTO parent VALUES (4)",
                "TRUNCATE \"a*\"; INSERT INTO \"a*\" VALUES (5)");

        shop.awaitHashesMatch("Order Items; x");
        shop.awaitHashesMatch("a*");
        shop.awaitHashesMatch("ab");
        shop.awaitHashesMatch("public::parent::", "SELECT * FROM ONLY parent");
    }

    @Test
    void aGeneratedColumnDoesNotGoStale() {
        shop.sql(
                "CREATE TABLE g (id int PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (n * 2) STORED)",
                "INSERT INTO g VALUES (1, 1)");
        shop.replicate("public.g");
        shop.sql("UPDATE g SET n = 5", "INSERT INTO g VALUES (2, 7)");

        shop.awaitHashesMatch("g");
        shop.awaitStreamMatches("g");
    }

    @Test
    void anExcludedColumnReachesNeitherRedisNorTheJournal() {
        shop.sql(TABLE, TWO_ROWS);
        shop.replicate("""
                {"table": "public.t", "exclude": ["v"], "rename": {"n": "count"}}""");
        shop.sql("ALTER TABLE t RENAME v TO w", "INSERT INTO t VALUES (3, 'top secret', 987654321)");

        shop.awaitHashesMatch("public::t::", "SELECT id, n AS count FROM t");
        shop.awaitStreamMatches(STREAM, "public::t::", "SELECT id, n AS count FROM t");
        assertThat(Journals.text(shop)).contains("987654321").doesNotContain("top secret");
    }
}
