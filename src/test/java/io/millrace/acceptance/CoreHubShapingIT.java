package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.Scenario;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Filters and functions in Core Hub's words, and Millrace's own in its long form. */
class CoreHubShapingIT {
    @AutoClose
    private final Scenario shop = Scenario.create();

    private String target;

    @BeforeEach
    void createTable() {
        target = shop.pipeline().addAgent("redis", shop.redis().credentials());
        shop.sql("CREATE TABLE t (id int PRIMARY KEY, name text, price numeric, day date)", """
                INSERT INTO t VALUES (1, 'Ada', 9.99, '2024-01-01'), (2, 'it''s 50%', 23.50, '2024-06-10'),
                    (3, NULL, NULL, NULL), (4, 'Adam', 100, '2025-01-01')""");
    }

    @Test
    void clausesAndWhereClausesChooseTheRowsThatSqlWould() {
        Map<String, String> entities = new LinkedHashMap<>();
        Map.of(
                        "name = 'it''s 50%'", clause("name", "Equal", "\"it's 50%\""),
                        "name <> 'Ada'", clause("name", "NotEqual", "\"Ada\""),
                        "price > 9.99 AND day < '2025-01-01'",
                                clause("price", "Greater", "\"9.99\"") + ","
                                        + clause("day", "Before", "\"2025-01-01\""),
                        "price IN (23.5, 100)", clause("price", "In", "[\"23.5\", \"100\"]"),
                        "name NOT IN ('Ada')", clause("name", "NotIn", "[\"Ada\"]"),
                        "name ~ '^A.a$'", clause("name", "Regex", "\"A.a\""),
                        "name LIKE 'Ad%'", clause("name", "StartsWith", "\"Ad\""),
                        "day IS NULL", clause("day", "IsNull", "null"))
                .forEach((sql, clauses) -> entities.put(
                        sql, longForm("c" + entities.size(), "", "\"filter\": {\"clauses\": [" + clauses + "]}", "")));
        for (String sql : List.of(
                "NOT (price BETWEEN 10 AND 50) OR name IS NULL", "NAME NOT LIKE '%\\%' and day >= DATE '2024-06-10'")) {
            entities.put(sql, longForm("c" + entities.size(), sql, "\"filter\": null", ""));
        }

        shop.replicate(entities.values().toArray(String[]::new));

        int index = 0;
        for (String sql : entities.keySet()) {
            shop.awaitHashesMatch("c" + index++ + "::", "SELECT id, day FROM t WHERE " + sql);
        }
    }

    @Test
    void fieldFunctionsBecomeComputedValues() {
        shop.replicate(longForm("f", "", """
                "fieldFunctions": [
                  {"columnId": 14, "expression": {"type": "Date2Str", "pattern": "dd/MM/yyyy"}},
                  {"columnId": 15, "expression": {"type": "StaticStr", "staticValue": "it's eu"}},
                  {"columnId": 16, "expression": {"type": "StaticBD", "staticValue": "1.50"}},
                  {"columnId": 17, "expression": {"type": "TsOff"}}]""", """
                , {"id": 15, "name": "region"}, {"id": 16, "name": "rate"}, {"id": 17, "name": "at"}"""));

        Map<String, String> hash = shop.redis().commands().hgetall("f::2");
        assertThat(hash)
                .containsAllEntriesOf(Map.of("id", "2", "day", "10/06/2024", "region", "it's eu", "rate", "1.50"));
        assertThat(hash.get("at")).matches("\\d{4}-.*T.*Z");
    }

    @Test
    void whatCannotBeHonouredIsRefused() {
        Map.of(
                        "'Soundex'",
                        longForm(
                                "r", "", "\"filter\": {\"clauses\": [" + clause("name", "Soundex", "\"a\"") + "]}", ""),
                        "'whereClause'",
                        longForm("r", "day > now()", "\"filter\": null", ""),
                        "'CustomFn'",
                        longForm(
                                "r",
                                "",
                                "\"fieldFunctions\": [{\"columnId\": 14, \"expression\": {\"type\": \"CustomFn\"}}]",
                                ""),
                        "'snapshotDeleteFilter'",
                        longForm(
                                "r",
                                "",
                                "\"snapshotDeleteFilter\": {\"clauses\": [" + clause("id", "IsNull", "null") + "]}",
                                ""),
                        "beside 'table'",
                        "{\"table\": \"t\", \"settings\": {\"where\": \"row.id > 1\"}}",
                        "Did you mean 'value'",
                        "{\"table\": \"t\", \"outputs\": [{\"type\": \"set\", \"key\": \"k\", \"valeu\": \"{id}\"}]}",
                        "Did you mean 'orderBy'",
                        "{\"table\": \"t\", \"embed\": [{\"as\": \"a\", \"table\": \"t\", \"order\": \"id\"}]}",
                        "both be written as 'name'",
                        "{\"table\": \"t\", \"computed\": {\"name\": \"1\"}}")
                .forEach((words, entity) -> {
                    Response answer = shop.pipeline().trySave(entity);
                    assertThat(answer.status()).as(answer.body()).isEqualTo(400);
                    assertThat(answer.body()).contains(words);
                });
        assertThat(shop.pipeline().statuses()).isEmpty();
    }

    @Test
    void aShapedEntityThatIsSentBackAsShownStaysAsItIs() {
        shop.sql("CREATE TABLE lines (id int PRIMARY KEY, t_id int REFERENCES t, note text)");
        setVariables("{\"app\": \"shop\"}").ok();
        shop.pipeline().save("""
                {"table": "t", "exclude": ["name"], "where": "row.price > 1",
                 "computed": {"name": "mask(row.name)", "cents": "int(row.price * 100)"},
                 "embed": [{"as": "lines", "table": "lines", "exclude": ["note"], "orderBy": ["id desc"]}],
                 "outputs": [{"type": "STRING", "key": "${app}:t:{id}", "ttlSeconds": 60},
                             {"type": "zset", "key": "by-price", "value": "{id}", "score": "{cents}"}]}""");
        String path = shop.pipeline().path("/config/entities");
        String shown = shop.api().get(path).ok().body();
        assertThat(shown)
                .contains(
                        "\"where\":\"row.price > 1\"",
                        "{\"type\":\"string\",\"key\":\"${app}:t:{id}\",\"ttlSeconds\":60}",
                        "\"id desc\"");

        shop.api().put(path, shown).ok();

        assertThat(shop.api().get(path).body()).isEqualTo(shown);
    }

    @Test
    void aVariableCannotBeTakenFromAnOutputThatUsesIt() {
        setVariables("{\"app\": \"shop\"}").ok();
        shop.pipeline().save("""
                {"table": "t", "outputs": [{"type": "hash", "key": "${app}:{id}"}]}""", """
                {"table": "t", "name": "other", "outputs": [{"type": "hash", "key": "other:{id}"}]}""");

        assertThat(setVariables("{}").status()).isEqualTo(400);
        assertThat(setVariables("{\"app\": \"other\"}").body()).contains("could write the same key");
        shop.api()
                .put(shop.pipeline().path(""), "{\"description\": \"leaves the variables alone\"}")
                .ok();
        assertThat(shop.api().get(shop.pipeline().path("")).body()).contains("\"variables\":{\"app\":\"shop\"}");
    }

    private Response setVariables(String variables) {
        return shop.api().put(shop.pipeline().path(""), "{\"variables\": " + variables + "}");
    }

    private static String clause(String column, String type, String value) {
        return "{\"column\": {\"name\": \"%s\"}, \"operation\": {\"type\": \"%s\", \"filterValue\": %s}}"
                .formatted(column, type, value);
    }

    private String longForm(String collection, String whereClause, String options, String moreColumns) {
        return """
                {"entityName": "%s", "agentEntities": [
                  {"type": "SingleTable", "agentId": "%s", "table": {"schema": "public", "name": "t"},
                   "columns": [{"id": 1, "name": "id", "isPK": true}, {"id": 4, "name": "day"}],
                   "tablesProperties": {"public.t": {"whereClause": "%s"}}},
                  {"type": "NoSqlEntity", "agentId": "%s", "entityObject": {"scope": "", "collection": "%s"},
                   "columns": [{"id": 11, "name": "id"}, {"id": 14, "name": "day"}%s],
                   "entityType": {"type": "Target", %s, "columnsMappingMatrix": [
                     {"sourceColumnId": 1, "targetColumnId": 11}, {"sourceColumnId": 4, "targetColumnId": 14}]}}]}""".formatted(
                        collection,
                        shop.sourceId(),
                        whereClause.replace("\\", "\\\\"),
                        target,
                        collection,
                        moreColumns,
                        options);
    }
}
