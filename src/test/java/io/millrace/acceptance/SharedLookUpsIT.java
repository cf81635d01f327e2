package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.RedisContents;
import io.millrace.fixture.Scenario;
import org.junit.jupiter.api.Test;

class SharedLookUpsIT {
    @Test
    void aRowRemovesOnlyItsOwnLookUpAndTheEntityReportsTheClash() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql("""
                    CREATE TABLE dropped (id int PRIMARY KEY, v text CONSTRAINT one UNIQUE);
                    CREATE TABLE swapped (id int PRIMARY KEY, v text UNIQUE DEFERRABLE);
                    CREATE TABLE untrue (id int PRIMARY KEY, v text);
                    INSERT INTO dropped VALUES (1, 'a');
                    INSERT INTO swapped VALUES (1, 'a'), (2, 'b');
                    INSERT INTO untrue VALUES (1, 'a'), (2, 'a')""");
            shop.pipeline().save(lookUp("dropped", false), lookUp("swapped", true), lookUp("untrue", true));
            shop.pipeline().start();
            assertThat(shop.awaitError("public.untrue").toString()).contains("copy found rows that share a look-up");
            shop.awaitState("ACTIVE", "public.dropped", "public.swapped");

            shop.sql(
                    "ALTER TABLE dropped DROP CONSTRAINT one",
                    "INSERT INTO dropped VALUES (2, 'a'), (3, 'a')",
                    "UPDATE swapped SET v = CASE v WHEN 'a' THEN 'b' ELSE 'a' END",
                    "UPDATE untrue SET v = 'b' WHERE id = 1");
            assertThat(shop.awaitError("public.dropped").toString()).contains("share the look-up", "dropped:a");
            assertThat(Verify.run(shop, "?repair=true&entity=public.dropped")
                            .report()
                            .toString())
                    .contains("FAILED", "share the look-up");
            shop.sql("UPDATE dropped SET v = 'c' WHERE id = 3");
            awaitLookUps(shop, "dropped:a 1", "dropped:c 3", "swapped:a 2", "swapped:b 1", "untrue:a 2", "untrue:b 1");

            shop.sql("DELETE FROM dropped WHERE id = 1");
            awaitLookUps(shop, "dropped:a 2", "dropped:c 3", "swapped:a 2", "swapped:b 1", "untrue:a 2", "untrue:b 1");
            shop.awaitState("ACTIVE");
        }
    }

    @Test
    void aRepairLeavesTheLookUpsOfAHeldEntityToItsChanges() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql("CREATE TABLE t (id int PRIMARY KEY, v text UNIQUE)", "INSERT INTO t VALUES (1, 'a'), (2, 'b')");
            shop.replicate(lookUp("t", false));
            shop.pipeline().stop();
            shop.awaitState("HOLD");
            shop.sql("UPDATE t SET v = 'c' WHERE id = 1", "DELETE FROM t WHERE id = 2");

            assertThat(Verify.run(shop, "?repair=true").counts())
                    .isEqualTo("DONE, 0 missing, 0 stale, 0 extra, 0 repaired");
            awaitLookUps(shop, "t:a 1", "t:b 2");
        }
    }

    private static void awaitLookUps(Scenario shop, String... expected) {
        shop.await(() -> assertThat(RedisContents.of(shop.redis()))
                .map(line -> line.replaceFirst("string ", ""))
                .containsExactly(expected));
    }

    private static String lookUp(String table, boolean unique) {
        return """
                {"table": "public.%s", "outputs": [{"type": "string", "key": "%1$s:{v}", "value": "{id}", "unique": %2$s}]}
                """.formatted(table, unique).strip();
    }
}
