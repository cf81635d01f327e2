package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.STREAM;
import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.awaitBothMatch;
import static io.millrace.acceptance.Samples.running;
import static io.millrace.acceptance.Samples.settledLength;
import static io.millrace.acceptance.Samples.story;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Scenario;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SchemaChangesIT {
    @AutoClose
    private final Scenario shop = Scenario.create().intoHashes().intoStreams();

    @Test
    void columnChangesPutNoValueUnderAWrongName() {
        running(shop).pipeline().stop();
        shop.awaitState("HOLD");
        shop.sql("""
                UPDATE t SET n = 1 WHERE id = 1;
                ALTER TABLE t DROP v; ALTER TABLE t RENAME n TO m; ALTER TABLE t ADD w text;
                UPDATE t SET w = 'q' WHERE id = 1""");
        shop.pipeline().start();

        shop.awaitHashesMatch("t");
        List<Map<String, String>> entries = shop.awaitEntries(STREAM, 4);
        assertThat(entries).hasSize(4);
        assertThat(entries.get(2))
                .containsAllEntriesOf(Map.of("v", "a", "n", "1"))
                .doesNotContainKeys("m", "w");
        assertThat(entries.get(3))
                .containsAllEntriesOf(Map.of("m", "1", "w", "q"))
                .doesNotContainKeys("v", "n");
    }

    @Test
    void aNewColumnsDefaultReachesRowsThatDidNotChange() {
        running(shop).sql("ALTER TABLE t ADD tier text NOT NULL DEFAULT 'free'");

        shop.awaitHashesMatch("t");
        Notifications.await(shop, "WARNING", "a redo replays the table");
        assertThat(settledLength(shop)).isEqualTo(2);
    }

    @Test
    void aRetypedColumnReachesRowsThatDidNotChange() {
        running(shop).sql("ALTER TABLE t ALTER n TYPE numeric(5, 2) USING n + id");
        shop.awaitHashesMatch("t");

        shop.sql("ALTER TABLE t ALTER v TYPE text USING upper(v)");
        shop.awaitHashesMatch("t");
    }

    @Test
    void partitionsThatComeGoOrAreEmptiedLeaveNothingStale() {
        shop.sql(
                "CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id)",
                "CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10)");
        shop.replicate("public.p");
        shop.sql(
                "CREATE TABLE p2 PARTITION OF p FOR VALUES FROM (10) TO (20)",
                "INSERT INTO p VALUES (1), (2)",
                "UPDATE p SET id = 11 WHERE id = 1");
        assertThat(story(shop.awaitEntries("public:p", 4)))
                .containsExactly("insert 1", "insert 2", "delete 1", "insert 11");

        for (String change : List.of(
                "TRUNCATE p1",
                "CREATE TABLE p3 (id int PRIMARY KEY); INSERT INTO p3 VALUES (21);"
                        + " ALTER TABLE p ATTACH PARTITION p3 FOR VALUES FROM (20) TO (30)",
                "ALTER TABLE p DETACH PARTITION p2")) {
            shop.sql(change);
            shop.awaitHashesMatch("p");
            shop.awaitStreamMatches("p");
        }
    }

    @Test
    void aTableThatIsDroppedAndMadeAgainIsCopiedAgain() {
        running(shop).sql("DROP TABLE t");
        assertThat(shop.awaitError(ENTITY).required("message").asString()).contains("public.t");

        shop.sql(TABLE, "INSERT INTO t VALUES (7, 'reborn', 0)");
        awaitBothMatch(shop);
        shop.awaitState("ACTIVE");
        assertThat(story(shop.redis().entries(STREAM))).containsExactly("insert 1", "insert 2", "truncate", "insert 7");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER PUBLICATION %s SET (publish = 'insert')",
                "ALTER PUBLICATION %s DROP TABLE t",
                "DROP PUBLICATION %s"
            })
    void changesMissedWhileThePublicationWasEditedAreMadeUpFor(String edit) {
        running(shop).sql(edit.formatted("millrace_" + shop.pipeline().id()) + "; DELETE FROM t WHERE id = 1");

        awaitBothMatch(shop);
        shop.sql("UPDATE t SET n = 5");
        awaitBothMatch(shop);
    }

    @Test
    void aTableThatLosesItsKeyIsUnpublishedAndComesBackWithIt() {
        running(shop).sql("ALTER TABLE t DROP CONSTRAINT t_pkey");
        shop.awaitError(ENTITY);
        shop.await(() -> assertThat(shop.database().column("SELECT tablename FROM pg_publication_tables"))
                .isEmpty());
        shop.sql("DELETE FROM t WHERE id = 1", "ALTER TABLE t ADD PRIMARY KEY (id)");

        awaitBothMatch(shop);
        shop.awaitState("ACTIVE");
    }
}
