package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.debezium.engine.ChangeEvent;
import io.millrace.fixture.ApiClient;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.Waits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Holds the layout against what Debezium's own engine makes of the same changes. */
class DebeziumLayoutIT {

    private static final String STREAM = "shop.public.t";

    private static final String[] CHANGES = {
        "INSERT INTO t (id, name, big, ratio, flag, doc, tags) VALUES (2, 'Bö \"2\"', 9007199254740993, 1.5, true, '{\"a\": 1}', '{x,y}')",
        "UPDATE t SET name = NULL WHERE id = 2",
        "UPDATE t SET id = 3 WHERE id = 2",
        "DELETE FROM t WHERE id = 3",
        "INSERT INTO t (id, name) VALUES (4, repeat('x', 9000))",
        "UPDATE t SET flag = false WHERE id = 4",
        "ALTER TABLE t REPLICA IDENTITY FULL",
        "UPDATE t SET flag = true WHERE id = 4",
        "DELETE FROM t WHERE id = 4"
    };

    /** The columns whose values the manual lists as different, with Debezium's and Millrace's. */
    private static final Map<String, List<String>> DIFFERENT = Map.of(
            "price", List.of("\"CS4=\"", "\"23.50\""),
            "bytes", List.of("\"SGk=\"", "\"4869\""),
            "day", List.of("19884", "\"2024-06-10\""),
            "local", List.of("1718023473000000", "\"2024-06-10T12:44:33\""),
            "zoned", List.of("\"2024-06-10T12:44:33.000000Z\"", "\"2024-06-10T12:44:33Z\""));

    @Test
    void bothFormatsCarryDebeziumsKeysAndEnvelopes() throws IOException {
        try (Scenario shop = Scenario.create()) {
            shop.into("redis-streams", shop.redis().credentials(), """
                    {"layout": "DEBEZIUM", "streamKeyPrefix": "shop", "streamKeyTemplate": "{prefix}.{scope}.{collection}"}""");
            shop.sql("""
                    CREATE TABLE t (id int PRIMARY KEY, name text, big bigint, ratio float8, flag bool, doc jsonb, tags text[],
                        price numeric(6, 2), bytes bytea, day date, local timestamp, zoned timestamptz);
                    ALTER TABLE t ALTER name SET STORAGE EXTERNAL;
                    INSERT INTO t (id, price, bytes, day, local, zoned)
                        VALUES (1, 23.5, 'Hi', '2024-06-10', '2024-06-10 12:44:33', '2024-06-10 12:44:33Z')""");
            shop.replicate("public.t", """
                    {"name": "extended", "table": "public.t", "settings": {"messageFormat": "EXTENDED", "streamKey": "extended"}}""");
            List<ChangeEvent<String, String>> events = debeziumsEvents(shop, 10);

            List<Map<String, String>> compact = shop.awaitEntries(STREAM, events.size());
            List<Map<String, String>> extended = shop.awaitEntries("extended", events.size());
            assertThat(compact).hasSameSizeAs(events);
            for (int i = 0; i < events.size(); i++) {
                ChangeEvent<String, String> event = events.get(i);
                assertThat(event.destination()).isEqualTo(STREAM);
                assertThat(compact.get(i)).containsOnlyKeys(event.key());
                assertThat(extended.get(i)).containsOnlyKeys("key", "value").containsEntry("key", event.key());
                assertAlike(compact.get(i).get(event.key()), event.value());
                assertAlike(extended.get(i).get("value"), event.value());
            }

            shop.sql("TRUNCATE t", CHANGES[0]);
            assertThat(shop.awaitEntries(STREAM, events.size() + 2)
                            .get(events.size())
                            .get("default"))
                    .contains("\"op\":\"t\"");
            Verify.assertClean(shop);
            shop.redis().commands().xadd(STREAM, "{\"id\":2}", compact.get(2).get("{\"id\":2}"));
            assertThat(Verify.run(shop, "").counts()).isEqualTo("DONE, 0 missing, 1 stale, 0 extra, 0 repaired");
        }
    }

    private static void assertAlike(String ourText, String theirText) {
        JsonNode ours = ApiClient.JSON.readTree(ourText);
        JsonNode theirs = ApiClient.JSON.readTree(theirText);
        assertThat(ours.propertyNames()).containsExactlyElementsOf(theirs.propertyNames());
        boolean copied = theirs.get("op").asString().equals("r");
        if (copied) {
            DIFFERENT.forEach((column, values) -> assertThat(Stream.of(theirs, ours)
                            .map(envelope -> ((ObjectNode) envelope.get("after"))
                                    .remove(column)
                                    .toString()))
                    .containsExactlyElementsOf(values));
        }
        List<String> same = new ArrayList<>(
                List.of("/op", "/before", "/after", "/transaction", "/source/name", "/source/schema", "/source/table"));
        if (!copied) {
            same.addAll(List.of("/source/snapshot", "/source/txId", "/source/ts_ms"));
        }
        same.forEach(path ->
                assertThat(ours.at(path)).as("%s of %s", path, theirText).isEqualTo(theirs.requiredAt(path)));
    }

    /** Of its snapshot, and of the changes that are made after it. */
    private static List<ChangeEvent<String, String>> debeziumsEvents(Scenario shop, int count) throws IOException {
        List<ChangeEvent<String, String>> events = new CopyOnWriteArrayList<>();
        try (OldTool debezium = new OldTool(shop.database(), events::add)) {
            shop.sql(CHANGES);
            Waits.await().until(() -> events.size() == count);
            debezium.retire();
        }
        return events;
    }
}
