package io.millrace.service.document;

import static io.millrace.service.document.Shop.CUSTOMERS;
import static io.millrace.service.document.Shop.ORDERS;
import static io.millrace.service.document.Shop.apply;
import static io.millrace.service.document.Shop.awaitStates;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import com.microsoft.playwright.Page;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import io.millrace.fixture.ApiClient;
import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.Browser;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.TestUser;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class DocumentsIT {
    private final ApiClient api = MillraceProcess.shared().api();
    private final Shop shop = Shop.create();

    @AfterEach
    void removeAll() {
        pipelineIds().forEach(id -> api.delete("/pipelines/" + id).ok());
        shop.close();
    }

    @Test
    void theMistakesOfGroupsChainsAndSchedulesComeTogetherInLineOrder() {
        String document = shop.document("customers") + """
                schedules:
                  - {cron: x, timeZone: Rome, action: hold, group: core}
                  - {cron: "@daily", action: hold, group: defalt}
                chains: {entity: ordrs, after: [customers, absent]}
                groups:
                  - {name: core, color: red, entities: [customers, public.custmers, custmers]}
                """;

        JsonNode refusal = apply(api, document).json();

        assertThat(refusal.required("message").asString().lines().map(line -> line.substring(0, line.indexOf(':'))))
                .containsExactly(
                        "Line 12, schedules[0].cron",
                        "Line 12, schedules[0]",
                        "Line 13, schedules[1]",
                        "Line 14, chains[0]",
                        "Line 14, chains[0].after[1]",
                        "Line 16, groups[0].color",
                        "Line 16, groups[0].entities[1]",
                        "Line 16, groups[0].entities[2]");
        assertThat(refusal.toString())
                .contains("INVALID_INPUT", "Did you mean '_default'?")
                .doesNotContain("GET ");
    }

    @Test
    void aListWithoutItsBracketsIsToldOfThem() {
        String document = shop.document("x").replace("\n  - table: x", " customers, orders");

        assertThat(apply(api, document).body()).contains("put them in brackets");
    }

    @Test
    void aDryRunChangesNothingAndASecondApplyCopiesNothing() {
        String document = shop.document("public.*");

        JsonNode dry = dryRun(document);
        assertThat(dry.required("created").asBoolean()).isTrue();
        assertThat(dry.required("copies")).hasSize(4);
        assertThat(dry.toString()).doesNotContain(PostgresServer.PASSWORD);
        assertThat(api.post("/pipelines/apply?dry_run=true", document).status()).isEqualTo(400);
        assertThat(pipelineIds()).isEmpty();

        PipelineClient pipeline = create(document);
        awaitStates(pipeline, "ACTIVE", "ACTIVE");
        shop.awaitCustomers("1 Ada 4111", "2 Grace 5500");
        String configuration = api.get(pipeline.path("/config")).ok().body();

        for (String same : List.of(
                document,
                export(pipeline, ""),
                export(pipeline, "").replaceFirst("port: \\d+", "$0.0"),
                export(pipeline, "?format=json&secrets=encrypted"))) {
            JsonNode again = apply(api, same).ok().json();
            assertThat(again.required("changes")).isEmpty();
            assertThat(again.required("copies")).isEmpty();
        }
        assertThat(api.get(pipeline.path("/config")).body()).isEqualTo(configuration);
        assertThat(shop.operationsSoFar()).containsExactly("insert", "insert");
    }

    @Test
    void theDifferenceForeseesTheCopyAndTheDocumentIsTheWholeTruth() {
        PipelineClient pipeline = create(shop.document("public.*") + "    exclude: [card]\n");
        shop.awaitCustomers("1 Ada", "2 Grace");

        JsonNode dry = dryRun(shop.document("public.cust*"));
        assertThat(dry.required("changes"))
                .map(change -> change.path("kind").asString() + " "
                        + change.path("path").asString())
                .containsExactly("REMOVED entities[public.customers].exclude", "REMOVED entities[public.orders]");
        assertThat(dry.required("copies"))
                .map(copy -> copy.path("entity").asString() + " "
                        + copy.path("target").asString())
                .containsExactly("public.customers redis");

        apply(api, shop.document("public.cust*")).ok();
        shop.awaitCustomers("1 Ada 4111", "2 Grace 5500");
        assertThat(shop.operationsSoFar()).containsExactly("insert", "insert");

        // Only a document that speaks of running overrules a hold.
        pipeline.stop();
        awaitStates(pipeline, "HOLD");
        assertThat(apply(api, shop.document(CUSTOMERS)).ok().json().required("changes"))
                .isEmpty();
        apply(api, shop.document(CUSTOMERS) + "run: true\n").ok();
        awaitStates(pipeline, "ACTIVE");
    }

    @Test
    void aFirstStartMakesNoCopyIfTheDocumentSaidSoAlsoWhenACommandGivesIt() {
        PipelineClient pipeline = create(shop.document(CUSTOMERS) + "    withSnapshot: false\nrun: false\n");

        pipeline.start();
        awaitStates(pipeline, "ACTIVE");

        assertThat(shop.operationsSoFar()).isEmpty();
    }

    @Test
    void aRefusalNamesLineAndFieldAndChangesNothing() {
        String document = shop.document(CUSTOMERS) + "run: false\n";
        PipelineClient pipeline = create(document);
        String before = export(pipeline, "");
        String changed = shop.document(ORDERS);

        assertRefused(changed + "  - table: public.custmers\n", "Line 11, entities[1]: The source has no table");
        assertRefused(changed + "    exclude: [totl]\n", "Line 11, entities[0].exclude:");
        assertRefused(changed + "    columns:\n", "Line 11, entities[0].columns:");
        assertRefused(changed + "    where: row.totl > 1\n", "Line 11, entities[0].where:");
        assertRefused(changed + "    target: cache\n", "Line 11, entities[0].target[0]: There is no target");
        assertRefused(changed + "    followNewTables: true\n", "Line 11, entities[0].followNewTables:");
        assertRefused(changed + "schedules:\n  - {cron: never, action: hold}\n", "Line 12, schedules[0]");
        assertRefused(changed.replace(PostgresServer.PASSWORD, "wrong"), "Line 2, source:");
        assertRefused(
                changed.replace(PostgresServer.PASSWORD, "{env: MILLRACE_ADMIN_PASSWORD}"),
                "Line 4, source.password: A document that is sent");
        String encrypted = export(pipeline, "?secrets=encrypted");
        assertRefused(
                encrypted.replaceFirst("port: \\d+", "port: " + Loopback.freePort()),
                "Line 10, source.password: It was encrypted for another");
        assertRefused(
                encrypted.replaceFirst("  username: .*\n  password:", "  username:"),
                "Line 9, source.username: It cannot be encrypted");

        assertThat(export(pipeline, "")).isEqualTo(before);
        assertThat(shop.database().slots()).isEmpty();
    }

    @Test
    void aRefusalGivesItsStatementsAsDataHoweverManyMistakesItHas() {
        String oneMistake = shop.document(CUSTOMERS) + "    settings: {includeBeforeImage: true}\n";
        String twoMistakes = oneMistake + "  - ordrs\n";

        for (String document : List.of(oneMistake, twoMistakes)) {
            assertThat(apply(api, document)
                            .json()
                            .required("statements")
                            .valueStream()
                            .map(JsonNode::asString))
                    .singleElement(STRING)
                    .matches("ALTER TABLE .*customers.* REPLICA IDENTITY FULL;");
        }
        JsonNode refusal = apply(api, twoMistakes).json();
        assertThat(refusal.required("message").asString().lines()).hasSize(2);
        assertThat(refusal.required("remedy").asString()).startsWith("Correct these 2 mistakes. For entities[0]");

        shop.database().execute(refusal.at("/statements/0").asString());
        assertThat(dryRun(oneMistake).required("created").asBoolean()).isTrue();
    }

    @Test
    void oneAnswerHasAllThatTheSourceShowsToBeWrong() {
        String document = shop.document(ORDERS) + """
                    exclude: [totl, custmer_id]
                    where: total = 10
                  - custmers
                  - table: customers
                    outputs: {type: string, key: "c:{{id}}"}
                """;

        assertThat(apply(api, document).json().required("message").asString().lines())
                .satisfiesExactly(
                        line -> assertThat(line)
                                .startsWith("Line 11, entities[0].exclude:")
                                .contains("Did you mean 'total'?"),
                        line -> assertThat(line)
                                .startsWith("Line 11, entities[0].exclude:")
                                .contains("Did you mean 'customer_id'?"),
                        line -> assertThat(line)
                                .startsWith("Line 12, entities[0].where:")
                                .endsWith("row.total == 10"),
                        line -> assertThat(line)
                                .startsWith("Line 13, entities[1]:")
                                .contains("Did you mean 'customers'?"),
                        line -> assertThat(line)
                                .startsWith("Line 14, entities[2]:")
                                .contains("Write {id}")
                                .doesNotContain("unique"));
    }

    @Test
    void oneAnswerHasTheMistakesOfAllAgentsEntitiesOrSchedules() {
        String document = shop.document(ORDERS);

        assertPlaces(
                document.replace("postgresql://", "oracle://") + "    columns: []\n    outputs: {type: tree}\n",
                "Line 3, source.connectionString",
                "Line 11, entities[0].columns",
                "Line 12, entities[0].outputs[0].type");
        assertPlaces(
                document.replace(PostgresServer.PASSWORD + "\n", "wrong\n")
                        .replace(shop.redisUrl(), shop.redisUrl().replaceFirst("//:[^@]*@", "//nobody:wrong@")),
                "Line 2, source",
                "Line 6, targets[0]",
                "Line 7, targets[1]");
        assertPlaces(
                document
                        + "schedules:\n  - {cron: never, action: hold}\n  - {cron: '@daily', action: hold, group: none}\n",
                "Line 12, schedules[0].cron",
                "Line 13, schedules[1]");
    }

    @Test
    void addressesAndTablesMayStandAlone() {
        create("""
                name: %s
                source: postgres://%s:%s@%s/%s
                targets: %s
                entities: [customers]
                """.formatted(
                        shop.name(),
                        PostgresServer.USER,
                        URLEncoder.encode(PostgresServer.PASSWORD, StandardCharsets.UTF_8)
                                .replace("+", "%20"),
                        shop.database().server().address(),
                        shop.name(),
                        shop.redisUrl()));

        shop.awaitCustomers("1 Ada 4111", "2 Grace 5500");
    }

    @Test
    void encryptedSecretsAreForThoseWhoMayChangePipelines() {
        PipelineClient pipeline = create(shop.document(CUSTOMERS) + "run: false\n");
        ApiClient viewer = TestUser.create(MillraceProcess.shared(), "VIEWER").api();

        assertThat(viewer.get(pipeline.path("/export")).ok().body()).contains("password: <hidden>");
        assertThat(viewer.get(pipeline.path("/export?secrets=encrypted")).status())
                .isEqualTo(403);
        assertThat(export(pipeline, "?secrets=encrypted"))
                .contains("encrypted:")
                .doesNotContain(PostgresServer.PASSWORD);
        assertThat(MillraceProcess.shared()
                        .anonymous()
                        .get("/pipeline.schema.json")
                        .ok()
                        .body())
                .isEqualTo(DocumentSchema.generate());
    }

    @Test
    void thePageShowsAMistakeThenTheDifferenceAndApplies() {
        try (Browser browser = Browser.asAdmin(MillraceProcess.shared())) {
            Page page = browser.open("/ui/import");
            page.getByLabel("Document").fill(shop.document(CUSTOMERS) + "    exclde: [card]\n");
            browser.button("Show the difference").click();
            PlaywrightAssertions.assertThat(page.locator("#outcome")).containsText("Line 11, entities[0].exclde");
            page.getByLabel("Document").fill(shop.document(CUSTOMERS));
            browser.button("Show the difference").click();
            browser.button("Apply").click();
            shop.awaitCustomers("1 Ada 4111", "2 Grace 5500");
            page.waitForURL("**/ui/pipelines/*");

            browser.open("/ui/pipelines/" + pipelineIds().get(0) + "/code");
            String exported = page.getByLabel("Document").inputValue();
            assertThat(exported).doesNotContain(PostgresServer.PASSWORD);
            page.getByLabel("Document")
                    .fill(exported + "    exclude: [card]\n  - table: public.orders\ndescription: The shop\n");
            browser.button("Show the difference").click();
            PlaywrightAssertions.assertThat(page.locator("#outcome")).containsText("Its mapping changes.");
            browser.screenshot("as-code");
            browser.button("Apply").click();
            shop.awaitCustomers("1 Ada", "2 Grace");
        }
    }

    private void assertRefused(String document, String message) {
        Response answer = apply(api, document);
        assertThat(answer.json().path("message").asString()).as(answer.body()).startsWith(message);
        assertThat(answer.status()).isEqualTo(400);
    }

    private void assertPlaces(String document, String... places) {
        assertThat(apply(api, document).json().required("message").asString().lines())
                .map(line -> line.substring(0, line.indexOf(':')))
                .containsExactly(places);
    }

    private JsonNode dryRun(String document) {
        return api.post("/pipelines/apply?dryRun=true", document).ok().json();
    }

    private PipelineClient create(String document) {
        return new PipelineClient(
                () -> api,
                apply(api, document).ok().json().required("pipelineId").asString());
    }

    private String export(PipelineClient pipeline, String query) {
        return api.get(pipeline.path("/export" + query)).ok().body();
    }

    private List<String> pipelineIds() {
        return api.get("/pipelines")
                .ok()
                .json()
                .valueStream()
                .filter(pipeline -> pipeline.required("name").asString().equals(shop.name()))
                .map(pipeline -> pipeline.required("id").asString())
                .toList();
    }
}
