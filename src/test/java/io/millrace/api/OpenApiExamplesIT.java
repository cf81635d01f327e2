package io.millrace.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.WebhookReceiver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Sends every example of the OpenAPI document, with only the addresses and passwords filled in. */
class OpenApiExamplesIT {
    private final Map<String, Example> examples = new HashMap<>();
    private final Map<String, String> blanks = new HashMap<>();
    private ApiClient api;

    /** A generated client has a class for each schema, so renaming a record must not rename its schema. */
    @Test
    void everyReleasedSchemaKeepsItsName() throws IOException {
        JsonNode schemas =
                MillraceProcess.shared().api().get("/v3/api-docs").ok().json().at("/components/schemas");

        assertThat(schemas.propertyNames())
                .containsAll(Files.readAllLines(Path.of("src/test/resources/openapi-schemas.txt")));
    }

    @Test
    void everyExampleIsAccepted() {
        try (MillraceProcess millrace = MillraceProcess.start();
                PostgresDatabase database = PostgresServer.shared().createDatabase();
                WebhookReceiver receiver = new WebhookReceiver();
                RedisDatabase redis = RedisServer.shared().createDatabase()) {
            api = millrace.api();
            collectExamples();
            database.execute("CREATE TABLE customers (id int PRIMARY KEY, name text, spent numeric)");
            database.execute("CREATE TABLE orders (id int PRIMARY KEY)");
            blanks.put("your password", MillraceProcess.PASSWORD);
            blanks.put("localhost:6379/0", redis.server().address() + "/" + redis.index());
            blanks.put(
                    "\"localhost\",\"port\":5432,\"databaseName\":\"shop\",\"username\":\"millrace\",\"password\":\"secret\"",
                    "\"%s\",\"databaseName\":\"%s\",\"username\":\"%s\",\"password\":\"%s\""
                            .formatted(
                                    database.server().address(),
                                    database.name(),
                                    PostgresServer.USER,
                                    PostgresServer.PASSWORD));

            send("logIn admin");
            blanks.put("{pipelineId}", id(send("createPipeline shop"), "pipelineId"));
            send("describePipeline rename");
            blanks.put("{agentId}", id(send("addAgent PostgreSQL"), "agentId"));
            send("saveCredentials PostgreSQL");
            send("saveSettings PostgreSQL");
            for (String target : new String[] {"Redis hashes", "Redis streams"}) {
                blanks.put("{agentId}", id(send("addAgent " + target), "agentId"));
                send("saveCredentials Redis");
                send("saveSettings Either Redis agent");
                send("saveSettings " + target);
            }
            send("validateEntities All tables of a schema");
            send("previewEntity A filter and a computed value");
            send("saveEntities All tables of a schema");
            send("saveEntities One table, with its own key and field names");
            blanks.putAll(Map.of("{groupId}", "hot", "{scheduleId}", "nightly", "{webhookId}", "on-call"));
            blanks.put("https://example.com/hooks/millrace", receiver.url("/"));
            send("saveGroup hot");
            send("assignToGroup By name");
            send("saveChain Orders after customers");
            send("addSchedule Verify every night");
            send("replaceSchedule A group, on Sundays");
            send("addWebhook Paused until it is tested");
            send("replaceWebhook Errors only");
            send("deleteEntities By name");
            send("markSeveralRead Some");
            send("addUser A manager");
            blanks.put("{username}", "operator");
            send("changeUser Another role");
            send("createApiToken For a script");
            send("changePassword change");

            assertThat(examples.values()).allMatch(Example::sent);
        }
    }

    private void collectExamples() {
        api.get("/v3/api-docs")
                .ok()
                .json()
                .required("paths")
                .forEachEntry((path, methods) -> methods.forEachEntry((method, operation) -> {
                    JsonNode body = operation.at("/requestBody/content/application~1json");
                    assertThat(body.isMissingNode() || body.has("examples"))
                            .as(path + " has examples")
                            .isTrue();
                    body.path("examples")
                            .forEachEntry((name, example) -> examples.put(
                                    operation.required("operationId").asString() + " " + name,
                                    new Example(
                                            method,
                                            path,
                                            example.required("value").toString(),
                                            false)));
                }));
    }

    private String send(String name) {
        Example example = Objects.requireNonNull(examples.get(name), name);
        examples.put(name, new Example(example.method(), example.path(), example.body(), true));
        String body = fill(example.body());
        assertThat(body).as("no server but the test's own").doesNotContain("localhost", "example.com");
        return api.send(example.method().toUpperCase(Locale.ROOT), fill(example.path()), body)
                .ok()
                .body();
    }

    private String fill(String text) {
        for (Map.Entry<String, String> blank : blanks.entrySet()) {
            text = text.replace(blank.getKey(), blank.getValue());
        }
        return text;
    }

    private static String id(String answer, String field) {
        return ApiClient.JSON.readTree(answer).required(field).asString();
    }

    private record Example(String method, String path, String body, boolean sent) {}
}
