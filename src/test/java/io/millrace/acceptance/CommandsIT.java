package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.STREAM;
import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.TWO_ROWS;
import static io.millrace.acceptance.Samples.awaitBothMatch;
import static io.millrace.acceptance.Samples.insertRows;
import static io.millrace.acceptance.Samples.key;
import static io.millrace.acceptance.Samples.running;
import static io.millrace.acceptance.Samples.settledLength;
import static io.millrace.acceptance.Samples.story;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.ScriptOutputType;
import io.millrace.fixture.Scenario;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CommandsIT {
    private static final String SECOND_TABLE = "CREATE TABLE t2 (LIKE t INCLUDING ALL); INSERT INTO t2 TABLE t";

    @AutoClose
    private final Scenario shop = Scenario.create().intoHashes().intoStreams();

    @Test
    void aTargetThatIsAddedAfterAStartWithoutSnapshotIsCopied() {
        shop.sql(TABLE, TWO_ROWS);
        shop.pipeline().save("{\"table\": \"public.t\", \"target\": \"redis\"}");
        shop.pipeline().command("sync/start?withSnapshot=false");
        shop.awaitState("ACTIVE");

        shop.pipeline().save(ENTITY);

        shop.awaitStreamMatches("t");
        assertThat(shop.redis().hashes("public::t::")).isEmpty();
    }

    @Test
    void aTargetThatIsAddedAfterATruncateInsertKeepsTheKeysThatItHad() {
        shop.redis().commands().hset(key(999), "id", "999");
        shop.sql(TABLE, TWO_ROWS);
        shop.pipeline().save("{\"table\": \"public.t\", \"target\": \"redis-streams\"}");
        shop.pipeline().command("sync/start?snapshotWriteMethod=TRUNCATE_INSERT");
        shop.awaitState("ACTIVE");

        shop.pipeline().save(ENTITY);

        shop.awaitState("ACTIVE");
        assertThat(shop.redis().hashes("public::t::")).containsOnlyKeys(key(1), key(2), key(999));
    }

    @Test
    void changesDuringTheSnapshotAreNeitherLostNorRepeated() {
        shop.sql(TABLE, insertRows(1, 30_000));
        try (Writer writer = Writer.onSample(shop.database(), 30_000)) {
            shop.replicate(ENTITY);
            writer.awaitMore(100);
        }

        shop.awaitStreamMatches("t");
        shop.awaitHashesMatch("t");
        // A change that the snapshot already had would insert a row twice, or update or delete one that is not there.
        Set<String> present = new HashSet<>();
        for (Map<String, String> entry : shop.redis().entries(STREAM)) {
            String key = entry.get("_key");
            boolean fits = switch (entry.get("_op")) {
                case "insert" -> present.add(key);
                case "delete" -> present.remove(key);
                default -> present.contains(key);
            };
            assertThat(fits).as("%s", entry).isTrue();
        }
    }

    @Test
    void aTableAddedLaterIsCopiedAndTheOthersAreNot() {
        running(shop).sql(SECOND_TABLE);
        shop.replicate("public.t2");
        shop.sql("UPDATE t2 SET n = 1");

        shop.awaitHashesMatch("t2");
        shop.awaitStreamMatches("t2");
        assertThat(settledLength(shop)).isEqualTo(2);
    }

    @Test
    void aHeldEntityWaitsWhileTheOthersRunAndThenMissesNothing() {
        running(shop, SECOND_TABLE).replicate("public.t2");
        shop.pipeline().stop(ENTITY);
        shop.awaitState("HOLD", ENTITY);
        shop.sql(insertRows(3, 5000), "DELETE FROM t WHERE id = 1; UPDATE t2 SET n = 1");
        shop.awaitHashesMatch("t2");
        shop.awaitStreamMatches("t2");
        assertThat(shop.redis().hashes("public::t::")).containsOnlyKeys(key(1), key(2));

        shop.pipeline().start(ENTITY);
        awaitBothMatch(shop);
        assertThat(settledLength(shop)).isEqualTo(5001);
    }

    @Test
    void aFirstCopyLeavesOtherKeysAloneAndALaterOneSweepsItsOrphans() {
        shop.redis().commands().hset(key(999), "id", "999");
        shop.redis().commands().set("other:1", "keep");
        running(shop);
        assertThat(shop.redis().commands().exists(key(999))).isOne();

        shop.pipeline().command("sync/redo?snapshotWriteMethod=UPSERT");
        shop.awaitState("ACTIVE");
        assertThat(shop.redis().commands().exists(key(999))).isOne();

        shop.pipeline().command("sync/start?withSnapshot=true");
        shop.awaitState("ACTIVE");
        assertThat(shop.redis().hashes("public::t::")).containsOnlyKeys(key(1), key(2));
        assertThat(shop.redis().commands().get("other:1")).isEqualTo("keep");
        List<Map<String, String>> entries = shop.redis().entries(STREAM);
        assertThat(story(entries).subList(0, 5))
                .containsExactly("insert 1", "insert 2", "truncate", "insert 1", "insert 2");
        assertThat(entries.get(2)).containsEntry("_snapshot", "true");
    }

    @Test
    void truncateInsertSweepsAndMarksEvenAFirstCopy() {
        shop.redis().commands().hset(key(999), "id", "999");
        shop.sql(TABLE, TWO_ROWS);
        shop.pipeline().save(ENTITY);
        shop.pipeline().command("sync/start?snapshotWriteMethod=TRUNCATE_INSERT");

        awaitBothMatch(shop);
        assertThat(story(shop.redis().entries(STREAM))).containsExactly("truncate", "insert 1", "insert 2");
    }

    @Test
    void aStartAfterAOneTimeSnapshotGoesOnFromItsCut() {
        shop.sql(TABLE, TWO_ROWS);
        shop.pipeline().save(ENTITY);
        shop.pipeline().command("sync/one-time-snapshot");
        shop.awaitState("HOLD");
        assertThat(shop.redis().hashes("public::t::")).containsOnlyKeys(key(1), key(2));

        shop.sql("DELETE FROM t WHERE id = 1");
        shop.pipeline().start();
        awaitBothMatch(shop);
        assertThat(story(shop.redis().entries(STREAM))).containsExactly("insert 1", "insert 2", "delete 1");
    }

    @Test
    void withoutASnapshotOnlyLaterChangesArrive() {
        shop.sql(TABLE, TWO_ROWS);
        shop.pipeline().save(ENTITY);
        shop.pipeline().command("sync/start?withSnapshot=false");
        shop.awaitState("ACTIVE");
        shop.sql("UPDATE t SET n = 1 WHERE id = 2");
        shop.awaitHashesMatch("public::t::", "SELECT * FROM t WHERE id = 2");

        shop.pipeline().stop();
        shop.awaitState("HOLD");
        shop.sql("INSERT INTO t VALUES (3, 'skipped', 0)");
        shop.pipeline().command("sync/redo?withSnapshot=false");
        shop.awaitState("ACTIVE");
        assertThat(settledLength(shop)).isOne();
    }

    @Test
    void aViewIsCopiedWithoutASlotAndADuplicateKeyIsAnError() {
        shop.sql(TABLE, TWO_ROWS, "CREATE VIEW w AS SELECT n, v FROM t");
        shop.pipeline().save("""
                {"table": "public.w", "keyMapping": {"prefix": "w", "separator": ":", "keys": ["n"]}}""");
        shop.pipeline().command("sync/one-time-snapshot");
        assertThat(shop.awaitError("public.w").required("message").asString()).contains("0");

        shop.sql("UPDATE t SET n = id");
        shop.awaitState("HOLD");
        shop.awaitHashesMatch("w:", "TABLE w");
        assertThat(shop.database().slots()).isEmpty();
        assertThat(shop.database().number("SELECT count(*) FROM pg_publication"))
                .isZero();
    }

    @Test
    void aChangedMappingRemovesWhatTheOldOneWroteAndReplaysNoStream() {
        shop.sql(TABLE, TWO_ROWS);
        shop.replicate("""
                {"table": "public.t", "settings": {"ttlSeconds": 3600}}""");
        assertThat(shop.redis().commands().ttl(key(1))).isPositive();
        shop.pipeline().save("""
                {"table": "public.t", "exclude": ["v"]}""");
        shop.awaitHashesMatch("public::t::", "SELECT id, n FROM t");
        assertThat(shop.redis().commands().ttl(key(1))).isEqualTo(-1);

        shop.pipeline().save("""
                {"table": "public.t", "keyMapping": {"prefix": "row", "separator": "-", "keys": ["id"]}}""");
        shop.awaitHashesMatch("row-", "TABLE t");
        shop.awaitState("ACTIVE");
        assertThat(shop.redis().hashes("public::")).isEmpty();
        assertThat(settledLength(shop)).isEqualTo(2);
    }

    @Test
    void keysThatAnotherEntityHasTakenOverAreNotSweptAsTheOldMappings() {
        String template = """
                {"table": "public.%s", "target": "redis", "keyMapping": {"prefix": "%s", "separator": ":", "keys": ["id"]}}""";
        shop.sql(TABLE, TWO_ROWS, SECOND_TABLE, "UPDATE t2 SET id = 3 WHERE id = 1");
        shop.replicate(template.formatted("t", "first"));
        shop.pipeline().stop();
        shop.awaitState("HOLD");
        shop.pipeline().save(template.formatted("t", "second"), template.formatted("t2", "first"));
        shop.pipeline().start("public.t2");
        shop.awaitState("ACTIVE", "public.t2");

        shop.pipeline().start();
        shop.awaitState("ACTIVE");
        assertThat(shop.redis().hashes("first:")).containsKeys("first:2", "first:3");
    }

    @Test
    void rowsThatAreKeptOnPurposeSurviveATruncateANewCopyAndARepair() {
        shop.sql(TABLE, TWO_ROWS);
        shop.replicate("""
         {"table": "public.t", "target": "redis", "allowedOperations": ["INSERT", "UPDATE"]}""");
        shop.sql(
                "DELETE FROM t WHERE id = 1",
                "TRUNCATE t",
                "INSERT INTO t VALUES (3, 'c', 0)",
                "ALTER TABLE t ADD c int DEFAULT 5");
        shop.await(() -> assertThat(shop.redis().commands().hget(key(3), "c")).isEqualTo("5"));
        shop.awaitState("ACTIVE");

        assertThat(Verify.run(shop, "?repair=true").counts())
                .isEqualTo("DONE, 0 missing, 0 stale, 0 extra, 0 repaired");
        assertThat(shop.redis().hashes("public::")).containsOnlyKeys(key(1), key(2), key(3));
    }

    @Test
    void anEditThatStopsDeletesStillRemovesTheOutputsThatItGivesUp() {
        shop.sql(TABLE, TWO_ROWS);
        shop.replicate("""
                {"table": "public.t", "target": "redis", "outputs": [
                 {"type": "hash", "key": "row:{id}"}, {"type": "hash", "key": "old:{id}"},
                 {"type": "set", "key": "by-v:{v}", "value": "{id}"}, {"type": "set", "key": "all", "value": "{v}:{id}"}]}""");

        shop.pipeline().save("""
                {"table": "public.t", "target": "redis", "columns": ["id"], "allowedOperations": ["INSERT", "UPDATE"],
                 "outputs": [{"type": "hash", "key": "row:{id}"}, {"type": "set", "key": "all", "value": "{id}"}]}""");

        shop.await(() -> assertThat(shop.redis().commands().keys("[rob]*")).containsOnly("row:1", "row:2"));
        shop.await(() -> assertThat(shop.redis().commands().smembers("all")).containsOnly("1", "2"));
    }

    @Test
    void rowsThatAreKeptOnPurposeSurviveANewPrefixThatTheirOutputsDoNotUse() {
        shop.sql(TABLE, TWO_ROWS);
        String entity = """
                {"table": "public.t", "target": "redis", "allowedOperations": ["INSERT", "UPDATE"],
                 "keyMapping": {"prefix": "%1$s"},
                 "outputs": [{"type": "hash", "key": "row:{id}"}, {"type": "hash", "key": "%1$s:{id}"}]}""";
        shop.replicate(entity.formatted("old"));
        shop.sql("DELETE FROM t WHERE id = 1");

        shop.pipeline().save(entity.formatted("new"));

        shop.await(() -> assertThat(shop.redis().hashes("old:")).isEmpty());
        shop.awaitState("ACTIVE");
        assertThat(shop.redis().hashes("row:")).containsOnlyKeys("row:1", "row:2");
    }

    @Test
    void deletingAPipelineDropsWhatItMadeAndLeavesTheData() {
        running(shop).pipeline().delete();

        shop.await(() -> {
            assertThat(shop.database().slots()).isEmpty();
            assertThat(shop.database().number("SELECT count(*) FROM pg_publication"))
                    .isZero();
            assertThat(shop.redis().commands().keys("*")).containsExactlyInAnyOrder(key(1), key(2), STREAM);
            assertThat(Journals.folder(shop)).doesNotExist();
        });
    }

    @Test
    void aReaderNeverSeesHalfATransactionAcrossTables() {
        running(shop, SECOND_TABLE).replicate("public.t2");
        String transfer = "UPDATE t SET n = n - 1 WHERE id = 1; UPDATE t2 SET n = n + 1 WHERE id = 1";
        String both = "return {redis.call('HGET', KEYS[1], 'n'), redis.call('HGET', KEYS[2], 'n')}";
        Set<String> seen = new HashSet<>();
        try (Writer writer = new Writer(shop.database(), random -> transfer)) {
            shop.await(() -> {
                for (int i = 0; i < 500; i++) {
                    List<String> balances =
                            shop.redis().commands().eval(both, ScriptOutputType.MULTI, key(1), "public::t2::1");
                    seen.add(balances.get(0) + "+" + balances.get(1));
                }
                assertThat(seen).hasSizeGreaterThan(200);
            });
        }
        assertThat(seen).allMatch(sum -> sum.matches("-?(\\d+)\\+\\1"));
    }
}
