package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.STREAM;
import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.key;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.Scenario;
import io.millrace.model.pipeline.Mapping;
import io.millrace.transform.TransformProperties;
import io.millrace.transform.Transforms;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class ComputedValuesIT {
    private static final String KEYS = "public::t::";
    private static final String ROWS = "INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2)";

    @Test
    void theManualsEntityWritesTheSameInACopyAndInAChangeAndNeverTheHiddenValue() throws IOException {
        try (Scenario shop = Scenario.create().intoHashes().intoStreams()) {
            shop.sql(
                    "CREATE TABLE drivers (id int PRIMARY KEY, name text, surname text, email text, country text, active bool)",
                    "ALTER TABLE drivers REPLICA IDENTITY FULL",
                    "INSERT INTO drivers VALUES (1, 'Ada', 'King', 'ada@example.com', 'IT', true), (2, 'Bob', NULL, NULL, 'FR', true)");
            shop.replicate(
                    ApiClient.JSON.readTree(manual("json")).at("/entities/0").toString());
            shop.sql(
                    "UPDATE drivers SET country = 'IT'",
                    "INSERT INTO drivers SELECT 3, name, 'Byron', email, country, active FROM drivers WHERE id = 1");

            String expected = """
                    SELECT id, name, surname, country, active::text, name || ' ' || surname AS display,
                        replace(email, 'ada', 'a**') AS email FROM drivers""";
            shop.awaitHashesMatch("public::drivers::", expected);
            shop.awaitStreamMatches("public:drivers", "public::drivers::", expected);
        }
    }

    @Test
    void computedValuesKeepTheirTypesInJson() {
        try (Scenario shop = Scenario.create().intoStreams()) {
            shop.sql(TABLE, ROWS);
            shop.replicate("""
                    {"table": "public.t", "columns": ["id"], "settings": {"layout": "JSON"},
                     "computed": {"odd": "row.n % 2 == 1", "twice": "row.n * 2", "both": "{'v': [row.v]}"}}""");

            assertThat(shop.awaitEntries(STREAM, 2).get(0).get("payload"))
                    .contains("\"odd\":true,\"twice\":2,\"both\":{\"v\":[\"a\"]}");
        }
    }

    @Test
    void aFailingExpressionStopsItsEntityAloneUntilItIsCorrected() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql(TABLE, ROWS);
            shop.replicate("""
                    {"table": "public.t", "computed": {"share": "10 / row.n"}}""", """
                    {"table": "public.t", "name": "plain", "scope": "plain"}""");
            shop.sql("INSERT INTO t VALUES (3, 'c', 0)", "INSERT INTO t VALUES (4, 'd', 5)");

            JsonNode error = shop.awaitError(ENTITY);
            assertThat(error.required("message").asString()).contains("10 / row.n", "id=3", "division by zero");
            shop.awaitHashesMatch("plain::t::", "TABLE t");

            shop.pipeline().save("""
                    {"table": "public.t", "computed": {"share": "10 / nullIf(row.n, 0)"}}""");
            shop.awaitHashesMatch(KEYS, "SELECT *, 10 / nullif(n, 0) AS share FROM t");
            shop.awaitState("ACTIVE");
        }
    }

    @Test
    void failingRowsCanBePutAsideInACappedStreamAndLeaveNoStaleHash() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql(TABLE, ROWS, "INSERT INTO t VALUES (3, 'hidden', 0)");
            shop.replicate("""
                    {"table": "public.t", "exclude": ["v"], "computed": {"share": "size(row.v) / row.n"},
                     "settings": {"onExpressionError": "DEAD_LETTER", "deadLetterKey": "rejects", "deadLetterMaxLen": 10}}""");
            String expected = "SELECT id, n, length(v) / n AS share FROM t WHERE n <> 0";
            shop.sql("UPDATE t SET n = 0 WHERE id = 1");

            List<Map<String, String>> letters = shop.awaitEntries("rejects", 2);
            assertThat(letters).extracting(letter -> letter.get("key")).containsExactly(key(3), key(1));
            assertThat(letters.get(0))
                    .containsAllEntriesOf(Map.of(
                            "entity",
                            ENTITY,
                            "expression",
                            "size(row.v) / row.n",
                            "error",
                            "division by zero",
                            "row",
                            "{\"id\":3,\"n\":0}"));
            shop.awaitHashesMatch(KEYS, expected);

            shop.sql(
                    "INSERT INTO t SELECT g, 'x', 0 FROM generate_series(10, 1000) g",
                    "UPDATE t SET n = 1 WHERE id = 3");
            shop.awaitHashesMatch(KEYS, expected);
            assertThat(shop.redis().commands().xlen("rejects")).isLessThan(200);
            shop.awaitState("ACTIVE");
        }
    }

    @Test
    void verificationAgreesWithAFilterAndPassesOverTheTimeOfWriting() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql(TABLE, ROWS, "INSERT INTO t VALUES (3, 'c', 3)");
            shop.replicate("""
                    {"table": "public.t", "where": "row.n > 1", "computed": {"at": "now()", "loud": "row.v.upper()"}}""");
            shop.redis().commands().hset(key(3), "loud", "spoilt");

            String id = shop.pipeline()
                    .command("verify")
                    .json()
                    .required("verificationId")
                    .asString();

            shop.await(() -> assertThat(shop.api()
                            .get(shop.pipeline().path("/verifications/" + id))
                            .ok()
                            .body())
                    .contains("\"DONE\"", "\"checked\":2", "\"missing\":0", "\"stale\":1", "\"extra\":0"));
        }
    }

    @Test
    void theManualsPlugInAndTheOperatorsKeyWork(@TempDir Path folder) throws IOException, InterruptedException {
        Files.createSymbolicLink(
                folder.resolve("millrace.jar"), Path.of("target/millrace.jar").toAbsolutePath());
        Files.writeString(folder.resolve("Reverse.java"), manual("java"));
        ProcessBuilder shell = new ProcessBuilder("bash", "-e", "-c", manual("sh")).directory(folder.toFile());
        shell.environment()
                .merge(
                        "PATH",
                        Path.of(MillraceProcess.JAVA).getParent().toString(),
                        (path, jdk) -> jdk + File.pathSeparator + path);
        Process build = shell.redirectErrorStream(true).start();
        String output = new String(build.getInputStream().readAllBytes(), UTF_8);
        assertThat(build.waitFor()).as(output).isZero();

        String hashKey = "a key that only the operator has";
        Path classLog = folder.resolve("classes.log");
        try (MillraceProcess millrace = MillraceProcess.start(Map.of(
                        "MILLRACE_PLUGIN_DIR",
                        folder.resolve("plugins").toString(),
                        "MILLRACE_HASH_KEY",
                        hashKey,
                        "JAVA_TOOL_OPTIONS",
                        "-Xlog:class+load:file=" + classLog));
                Scenario shop = Scenario.on(millrace).intoHashes()) {
            shop.sql(TABLE, "INSERT INTO t VALUES (1, 'abc', 0), (2, NULL, 0)");
            shop.replicate(ENTITY);
            assertThat(Files.readString(classLog))
                    .as("classes loaded without an expression")
                    .doesNotContain("dev.cel.");

            shop.pipeline().save("""
                    {"table": "public.t", "computed": {"back": "row.v.reverse()", "token": "hmac(row.v)"}}""");

            shop.awaitHashesMatch(
                    KEYS,
                    "SELECT *, reverse(v) AS back, CASE v WHEN 'abc' THEN 'd2c33b6e986651c45aedb5b92d3fd5d548fa558187a0f1895e526be433de3550' END AS token FROM t");
            assertThat(Files.readString(classLog)).contains("dev.cel.");
            assertThat(shop.api().get(shop.pipeline().path("/config")).body() + millrace.log())
                    .doesNotContain(hashKey);
        }

        Path plugins = folder.resolve("plugins");
        Map<String, Integer> before = functionIdsWith(plugins);
        assertThat(functionIdsWith(plugins)).containsOnlyKeys("reverse()").isEqualTo(before);
        Files.copy(plugins.resolve("reverse.jar"), plugins.resolve("another.jar"));
        assertThat(functionIdsWith(plugins))
                .as("what makes the entity out of date")
                .isNotEqualTo(before);
    }

    private static Map<String, Integer> functionIdsWith(Path plugins) {
        Mapping mapping = new Mapping(1, Mapping.Selection.ALL_BUT_LISTED, List.of(), List.of(), List.of())
                .withExpressions(Optional.of(new Mapping.Expression("'a'.reverse() == 'a'", List.of())), List.of());
        return new Transforms(new TransformProperties(plugins.toString(), "")).withFunctionIds(mapping, Map.of());
    }

    private static String manual(String language) throws IOException {
        return Pattern.compile("```" + language + "\n(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Path.of("docs/expressions.md")))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }
}
