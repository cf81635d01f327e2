package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.Scenario;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Each value goes through the snapshot as row 1 and through the log as row 2. */
class ValuesIT {
    @Test
    void snapshotAndLogAgreeOnEveryTypeUnderOddTimeZones() {
        // The shared service runs in the time zone of New York.
        check(
                Scenario.create(),
                new Value("text", "'größe \"q\"'", "größe \"q\"", "\"größe \\\"q\\\"\""),
                new Value("boolean", "true", "true", "true"),
                new Value("smallint", "-7", "-7", "-7"),
                new Value("int", "42", "42", "42"),
                new Value("bigint", "9007199254740993", "9007199254740993", "9007199254740993"),
                new Value("real", "1.5", "1.5", "1.5"),
                new Value("float8", "0.1", "0.1", "0.1"),
                Value.text("numeric(10,2)", "23.5", "23.50"),
                Value.text("date", "'2024-06-10'", "2024-06-10"),
                Value.text("time", "'12:00:00.250'", "12:00:00.25"),
                Value.text("timestamp", "'2026-03-08 02:30'", "2026-03-08T02:30:00"),
                Value.text("timestamptz", "'2026-03-08 02:30'", "2026-03-07T21:00:00Z"),
                Value.text("timetz", "'12:44:45+02'", "12:44:45+02:00"),
                Value.text("bytea", "'\\x00ff'", "00ff"),
                Value.json("int[]", "'{1,NULL,3}'", "[1,null,3]"),
                Value.json("jsonb", "'{\"a\": 1.10}'", "{\"a\": 1.10}"));
    }

    @Test
    void nanInfinityAndEarlyDatesDropNoRow() {
        check(
                Scenario.create(),
                Value.text("float8", "'NaN'", "NaN"),
                Value.text("real", "'-Infinity'", "-Infinity"),
                Value.text("numeric", "'Infinity'", "Infinity"),
                Value.text("timestamptz", "'-infinity'", "-infinity"),
                Value.text("timestamptz", "'0001-01-01 00:00+00'", "0001-01-01T00:00:00Z"),
                Value.text("date", "'0200-01-01 BC'", "-0199-01-01"),
                Value.text("date", "'12000-01-01'", "+12000-01-01"));
    }

    @Test
    void arraysEnumsAndDomainsAreNotGarbled() {
        check(
                Scenario.create(),
                new Value("positive", "5", "5", "5"),
                Value.text("bytea", "''", ""),
                Value.json("text[]", "ARRAY['NULL', NULL, 'p,\"q']", "[\"NULL\",null,\"p,\\\"q\"]"),
                Value.json("kind[]", "'{\"y z\"}'", "[\"y z\"]"),
                Value.json("kind[]", "'{}'", "[]"),
                Value.json("int[]", "'[0:1]={5,6}'", "[5,6]"),
                Value.json("int[]", "'{{1},{2}}'", "[[1],[2]]"),
                Value.text("pair", "ROW(1, 'a b')", "(1,\"a b\")"));
    }

    private static void check(Scenario scenario, Value... values) {
        try (Scenario shop = scenario.intoHashes()) {
            shop.into("redis-streams", shop.redis().credentials(), "{\"layout\": \"JSON\"}");
            String columns = IntStream.range(0, values.length)
                    .mapToObj(i -> "c" + i + " " + values[i].type())
                    .collect(Collectors.joining(", "));
            String literals = List.of(values).stream().map(Value::literal).collect(Collectors.joining(", "));
            String insert = "SET TimeZone = 'Asia/Kolkata'; INSERT INTO v VALUES (%d, %s)";
            shop.sql(
                    "ALTER DATABASE " + shop.database().name() + " SET TimeZone = 'Asia/Kolkata'",
                    "CREATE TYPE kind AS ENUM ('x', 'y z'); CREATE TYPE pair AS (a int, b text)",
                    "CREATE DOMAIN positive AS int",
                    "CREATE TABLE v (id int PRIMARY KEY, " + columns + ")",
                    insert.formatted(1, literals));
            shop.replicate("public.v");
            shop.sql(insert.formatted(2, literals));

            for (int id = 1; id <= 2; id++) {
                Map<String, String> hash = new LinkedHashMap<>(Map.of("id", Integer.toString(id)));
                JsonNode after = ApiClient.JSON
                        .readTree(shop.awaitEntries("public:v", 2).get(id - 1).get("payload"))
                        .required("after");
                for (int i = 0; i < values.length; i++) {
                    hash.put("c" + i, values[i].text());
                    assertThat(after.get("c" + i)).isEqualTo(ApiClient.JSON.readTree(values[i].json()));
                }
                String key = "public::v::" + id;
                shop.await(
                        () -> assertThat(shop.redis().commands().hgetall(key)).isEqualTo(hash));
            }
        }
    }

    private record Value(String type, String literal, String text, String json) {
        static Value text(String type, String literal, String text) {
            return new Value(type, literal, text, ApiClient.JSON.writeValueAsString(text));
        }

        static Value json(String type, String literal, String json) {
            return new Value(type, literal, json, json);
        }
    }
}
