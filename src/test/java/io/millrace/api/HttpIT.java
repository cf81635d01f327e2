package io.millrace.api;

import static io.millrace.api.Answers.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import java.io.ByteArrayInputStream;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** What holds for every route: tokens, bodies, limits and errors. */
class HttpIT {
    private final MillraceProcess millrace = MillraceProcess.shared();
    private final ApiClient api = millrace.api();

    @Test
    void everyDocumentedRouteButTheLoginAndTheSchemaNeedsAToken() {
        JsonNode paths = millrace.anonymous().get("/v3/api-docs").ok().json().required("paths");
        ApiClient forged =
                new ApiClient(api.url(), api.token().substring(0, api.token().lastIndexOf('.') + 1) + "AAAA");

        assertThat(paths.size()).isGreaterThan(25);
        paths.forEachEntry((path, methods) -> methods.propertyNames().forEach(method -> {
            if (!List.of("/authentication/login", "/pipeline.schema.json").contains(path)) {
                String concrete = path.replaceAll("\\{\\w+}", "1");
                assertRefused(
                        millrace.anonymous().send(method.toUpperCase(Locale.ROOT), concrete, ""), 401, "no token");
                assertRefused(forged.send(method.toUpperCase(Locale.ROOT), concrete, ""), 401, "not valid");
            }
        }));
        for (String path : List.of("/actuator", "/actuator/prometheus", "/actuator/health/pipelines", "/users")) {
            assertRefused(millrace.anonymous().get(path), 401);
        }
    }

    @Test
    void theSchemaShowsARemedyAsText() {
        JsonNode schemas = millrace.anonymous().get("/v3/api-docs").ok().json().requiredAt("/components/schemas");

        for (String name : List.of("Problem", "Finding", "ErrorState", "ProblemDocument")) {
            assertThat(schemas.requiredAt("/" + name + "/properties/remedy/type")
                            .asString())
                    .isEqualTo("string");
        }
        assertThat(schemas.propertyNames()).doesNotContain("Fix", "Part");
    }

    @Test
    void theFrontPageLeadsToTheUiAndSwaggerUiIsOpen() {
        assertThat(millrace.anonymous()
                        .get("/")
                        .headers()
                        .firstValue("Location")
                        .orElseThrow())
                .endsWith("/ui");
        assertThat(millrace.anonymous().get("/swagger-ui/index.html").ok().body())
                .contains("Swagger UI");
        millrace.anonymous().get("/v3/api-docs/swagger-config").ok();
        assertThat(api.get("/version").body()).startsWith("2.3.0.0 - build millrace-");
    }

    @Test
    void aPipelineIsCreatedRenamedAndDeleted() {
        String id = api.post("/pipelines", Map.of("name", "before", "description", "kept", "enabled", true))
                .ok()
                .json()
                .required("pipelineId")
                .asString();
        api.put("/pipelines/" + id, Map.of("name", "after")).ok();

        assertThat(id).matches("[0-9a-f]{8}");
        assertThat(api.get("/pipelines").json()).contains(ApiClient.JSON.readTree("""
                {"id": "%s", "name": "after", "description": "kept", "sourceAgentsInfo": [], "targetAgentsInfo": [],
                 "variables": {}, "configurationCompleted": false, "isInMaintenanceMode": false}""".formatted(id)));
        assertThat(api.delete("/pipelines/" + id).ok().body()).isEqualTo("{}");
        assertRefused(api.get("/pipelines/" + id), 404, id);
    }

    @Test
    void aBodyIsReadWhateverItsContentTypeOrByteOrderMark() {
        String body = "{\r\n\"name\": \"größe & 100% + more\"}\r\n";
        for (byte[] bytes : List.of(body.getBytes(UTF_8), ("\uFEFF" + body).getBytes(UTF_8), body.getBytes(UTF_16))) {
            Response created = api.send(api.request("/pipelines")
                    .header("Content-Type", "application/x-www-form-urlencoded")
                    .POST(BodyPublishers.ofByteArray(bytes)));
            String path =
                    "/pipelines/" + created.ok().json().required("pipelineId").asString();

            assertThat(api.get(path).json().required("name").asString()).isEqualTo("größe & 100% + more");
            api.delete(path).ok();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                                  | no body
            null                                | no body
            []                                  | one object
            {}                                  | 'name' is missing
            {"name": ["a"]}                     | 'name' has the wrong type
            {"name": "a", "name": "b"}          | no field twice
            {"name": "a",}                      | line 1, column 14
            {"name": "a\\nb"}                   | one line
            """)
    void aBadBodyIsRefusedWithItsPlace(String body, String words) {
        assertRefused(api.post("/pipelines", body), 400, words);
    }

    @Test
    void aParseErrorQuotesNoSecret() {
        for (String password : List.of("hunter2", "[\"hunter2\"]", "\"hunter2")) {
            Response answer = api.post("/authentication/login", "{\"username\":\"a\",\"password\":" + password + "}");

            assertRefused(answer, 400);
            assertThat(answer.body() + millrace.log()).doesNotContain("hunter2");
        }
    }

    @Test
    void bodiesPastTheLimitsAreRefused() {
        byte[] large = ("{\"name\":\"a\"}" + " ".repeat(16 << 20)).getBytes(UTF_8);
        BodyPublisher chunked = BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(large));
        assertRefused(api.send(api.request("/pipelines").POST(BodyPublishers.ofByteArray(large))), 413, "16 MiB");
        assertRefused(api.send(api.request("/pipelines").POST(chunked)), 413, "16 MiB");
        assertRefused(millrace.anonymous().post("/authentication/login", " ".repeat(20_000)), 413, "16 KiB");
        assertRefused(api.post("/pipelines", "{\"x\":" + "[".repeat(64) + "]".repeat(64) + "}"), 400, "64 deep");

        PipelineClient pipeline = PipelineClient.create(millrace::api, "limits");
        String many = "{\"entities\":[" + "{},".repeat(100_000) + "{}]}";
        assertRefused(api.put(pipeline.path("/config/entities"), many), 400, "5000 entities");
        pipeline.delete();
    }

    @Test
    void wrongPathsMethodsAndParametersAreProblemsToo() {
        assertRefused(api.get("/pipeline"), 404, "/pipeline");
        assertRefused(api.send("PATCH", "/pipelines", "{}"), 405, "PATCH");
        assertRefused(api.get("/pipelines//agents"), 400, "empty id");
        assertRefused(api.get("/pipelines/a%2Fb"), 400, "encoded '/'");
        assertRefused(api.get("/notifications?limit=many"), 400, "'limit'", "whole number");
        assertRefused(api.get("/notifications?level=LOUD"), 400, "'level'");
        assertRefused(api.get("/notifications?fromDate=01/02/2026"), 400, "'fromDate'");
        assertRefused(api.get("/notifications/0"), 404);
        assertRefused(api.send("POST", "/notifications/read", "{\"notificationIds\": [1]}"), 400, "'notificationIds'");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PATCH /pipelines/p/checkpoint",
                "PUT /pipelines/p/agents/a/config/entities",
                "POST /pipelines/p/config/entities/mapping-functions/compile-mapping-function",
                "GET /pipelines/p/snapshot-status",
                "GET /pipelines/p/metrics",
                "GET /metrics/p/entities/e"
            })
    void coreHubsOtherPathsNameTheirAlternative(String call) {
        String[] methodAndPath = call.split(" ", 2);

        assertRefused(api.send(methodAndPath[0], methodAndPath[1], "{}"), 501, "does not support");
    }
}
