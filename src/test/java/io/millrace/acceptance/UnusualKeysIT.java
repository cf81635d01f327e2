package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class UnusualKeysIT {
    @Test
    void rowsThatSwapADeferrableKeyHaveSwappedInHashesAndInTheStream() {
        try (Scenario shop = Scenario.create().intoHashes().intoStreams()) {
            shop.sql(
                    "CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, v text); ALTER TABLE t REPLICA IDENTITY FULL",
                    "INSERT INTO t SELECT g, repeat(md5(g::text), 100) FROM generate_series(1, 1500) g");
            shop.replicate("public.t");

            for (String update : List.of(
                    "UPDATE t SET id = 3 - id WHERE id < 3",
                    "UPDATE t SET id = id % 3 + 1 WHERE id <= 3",
                    // This transaction is larger than a batch.
                    "UPDATE t SET id = id + 1")) {
                shop.sql(update);
                shop.awaitHashesMatch("t");
                shop.awaitStreamMatches("t");
            }
            assertThat(shop.redis().entries("public:t")).noneMatch(entry -> "truncate".equals(entry.get("_op")));
        }
    }

    @Test
    void anOutboxBesideAMirrorWithADeferrableKeyGetsEachInsertAsItWasMade() {
        try (Scenario shop = Scenario.create().intoHashes().intoStreams()) {
            shop.sql("CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, event serial UNIQUE, v text);"
                    + " ALTER TABLE t REPLICA IDENTITY FULL");
            String outbox = """
                    {"name": "%1$s", "table": "public.t", "target": "redis-streams", "allowedOperations": ["INSERT"],
                     "keyMapping": {"keys": ["%1$s"]}, "settings": {"streamKeyTemplate": "%1$s"}}""";
            shop.replicate("""
                    {"table": "public.t", "target": "redis", "keyMapping": {"keys": ["id"]}}""", outbox.formatted("event"), outbox.formatted("id"));

            shop.sql(
                    "INSERT INTO t (id, v) VALUES (1, 'kept'), (2, 'deleted'); DELETE FROM t WHERE id = 2",
                    "INSERT INTO t (id, v) VALUES (2, 'updated'); UPDATE t SET v = 'later' WHERE id = 2",
                    "UPDATE t SET id = 3 - id",
                    "SET CONSTRAINTS ALL DEFERRED; INSERT INTO t (id, v) VALUES (1, 'on a taken key');"
                            + " DELETE FROM t WHERE v = 'on a taken key'",
                    "INSERT INTO t (id, v) VALUES (3, 'last')");

            for (String stream : List.of("event", "id")) {
                shop.await(() -> assertThat(shop.redis().entries(stream))
                        .map(entry -> entry.get("v"))
                        .containsExactly("kept", "deleted", "updated", "on a taken key", "last"));
            }
            shop.awaitHashesMatch("t");
        }
    }

    @Test
    void aKeylessTablesUpdatesAndDeletesHaveTheOldRowInEveryLayout() {
        try (Scenario shop = Scenario.create().intoStreams()) {
            shop.sql("CREATE TABLE k (n int, v text); ALTER TABLE k REPLICA IDENTITY FULL");
            assertOldRows(shop, "public");
        }
    }

    @ParameterizedTest
    @EnumSource
    void soDoThoseFromABinlog(MysqlServer.Product product) {
        MysqlDatabase database = MysqlServer.shared(product).createDatabase();
        try (Scenario shop = Scenario.on(
                        MillraceProcess.shared(), database, RedisServer.shared().createDatabase())
                .intoStreams()) {
            shop.sql("CREATE TABLE k (n int, v text)");
            assertOldRows(shop, database.name());
        }
    }

    private static void assertOldRows(Scenario shop, String schema) {
        shop.replicate(Stream.of("FLAT", "JSON", "DEBEZIUM")
                .map(layout -> """
                        {"name": "%1$s", "table": "%2$s.k", "settings": {"layout": "%1$s", "streamKeyTemplate": "%1$s"}}
                        """.formatted(layout, schema))
                .toArray(String[]::new));

        shop.sql("INSERT INTO k VALUES (1, 'a')", "UPDATE k SET v = NULL", "DELETE FROM k");

        List<Map<String, String>> flat = shop.awaitEntries("FLAT", 3);
        List<String> oldRows = List.of("{\"n\":1,\"v\":\"a\"}", "{\"n\":1,\"v\":null}");
        assertThat(flat.subList(1, 3)).map(entry -> entry.get("_before")).isEqualTo(oldRows);
        assertThat(flat.get(2)).containsEntry("n", "1").containsEntry("_nulls", "[\"v\"]");
        for (String layout : List.of("JSON", "DEBEZIUM")) {
            assertThat(shop.awaitEntries(layout, 3).subList(1, 3))
                    .map(entry -> before(entry).toString())
                    .isEqualTo(oldRows);
        }
    }

    private static JsonNode before(Map<String, String> entry) {
        String json = entry.values().stream()
                .filter(value -> value.startsWith("{"))
                .findFirst()
                .orElseThrow();
        return JsonMapper.shared().readTree(json).path("before");
    }
}
