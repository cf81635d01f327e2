package io.millrace.ui.setup;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import io.lettuce.core.Range;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.TestUser;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EditingIT {
    private static final String[] CUSTOMERS = {
        "CREATE TABLE customers (id int PRIMARY KEY, name text, email text, country text, points int)",
        "INSERT INTO customers VALUES (1, 'Ada', 'ada@example.com', 'UK', 600), (2, 'Bo', 'bo@example.com', 'SE', 5)"
    };

    @Test
    void anEntityIsShapedBesideItsPreviewAndCopiedAgainOnlyIfAgreed() {
        try (Scenario shop = Scenario.create().intoHashes();
                Visitor visitor = new Visitor(shop.database())) {
            shop.sql(CUSTOMERS);
            shop.replicate("public.customers");
            Page page = edit(visitor, shop, "public.customers");
            Locator preview = page.locator("#preview");
            assertThat(preview).containsText("HSET public::customers::1");

            visitor.field("prefix").fill("customer");
            visitor.field("separator").selectOption(":");
            assertThat(page.locator("#sketch")).hasText("customer:{id}");
            visitor.field("where").fill("row.pionts > 100");
            assertThat(preview).containsText("pionts");
            visitor.field("where").fill("row.points > 100");
            visitor.labelled("Write email").uncheck();
            visitor.labelled("Name of name in Redis").fill("full_name");
            visitor.browser.button("Add a value").click();
            visitor.labelled("Name of the computed value").fill("domain");
            visitor.labelled("Expression").fill("row.email.split('@')[1]");
            visitor.field("ttlSeconds").fill("3600");
            assertThat(preview).containsText("EXPIRE customer:1 3600");
            assertThat(preview).containsText("Filtered out");
            assertThat(preview).not().containsText("ada@example.com");
            visitor.photograph("mapping");

            List<String> questions = new ArrayList<>();
            page.onDialog(question -> {
                questions.add(question.type());
                question.dismiss();
            });
            page.evaluate("document.querySelector('.tabs a').click()");
            page.waitForCondition(() -> !questions.isEmpty() || !page.url().endsWith("/edit"));
            assertThat(questions).containsExactly("beforeunload");

            String before = definitions(shop);
            visitor.browser.button("Save").click();
            assertThat(visitor.browser.dialog()).containsText("This change copies public.customers again.");
            visitor.browser.dialog().getByText("Cancel").click();
            assertThat(definitions(shop)).isEqualTo(before);
            visitor.browser.button("Save").click();
            visitor.proceed("Save and copy", "/entities/\\w+");

            shop.await(
                    () -> assertThat(shop.redis().commands().keys("*customer*")).containsExactly("customer:1"));
            assertThat(shop.redis().commands().hgetall("customer:1"))
                    .isEqualTo(Map.of(
                            "id", "1", "full_name", "Ada", "country", "UK", "points", "600", "domain", "example.com"));
            assertThat(shop.redis().commands().ttl("customer:1")).isPositive();

            edit(visitor, shop, "public.customers");
            visitor.browser.button("Add an output").click();
            Locator output = page.locator("[data-list=outputs]");
            output.locator("[name=type]").selectOption("ZSET");
            output.locator("[name=key]").fill("customers:by-points");
            output.locator("[name=value]").fill("{id}");
            output.locator("[name=score]").fill("{points}");
            assertThat(preview).containsText("ZADD customers:by-points 600 1");
            visitor.photograph("outputs");
            visitor.browser.button("Save").click();
            visitor.proceed("Save and copy", "/entities/\\w+");
            shop.await(() -> assertThat(shop.redis().commands().zscore("customers:by-points", "1"))
                    .isEqualTo(600));
        }
    }

    @Test
    void whatTheFormDoesNotShowIsKept() {
        try (Scenario shop = Scenario.create().intoHashes().intoStreams();
                Visitor visitor = new Visitor(shop.database())) {
            shop.sql(CUSTOMERS);
            shop.sql(
                    "CREATE TABLE orders (region text, id int, customer_id int REFERENCES customers, note text, PRIMARY KEY (id, region))",
                    "CREATE INDEX ON orders (customer_id)",
                    "INSERT INTO orders VALUES ('eu', 1, 1, 'fragile')");
            shop.replicate("""
                    {"table": "public.orders", "target": "redis", "columns": ["note", "id", "region"], "where": "row.id > 0\\n&& true",
                     "computed": {"z": "1", "a": "2"}, "settings": {"nullValue": "SENTINEL", "nullSentinel": "", "batchSize": 7},
                     "outputs": [{"type": "string", "key": "order:{id}:{region}", "valueCodec": "JSON", "ttlSeconds": 900}],
                     "embed": [{"as": "customer", "table": "public.customers", "exclude": ["email"]}]}
                    """, """
                    {"table": "public.customers", "exclude": ["email"], "allowedOperations": ["INSERT", "UPDATE"]}""");
            String before = definitions(shop);

            Page page = edit(visitor, shop, "public.orders");
            assertThat(page.locator("main")).containsText("customer from public.customers");
            visitor.proceed("Save", "/entities/\\w+");
            assertThat(definitions(shop)).isEqualTo(before);

            edit(visitor, shop, "public.orders");
            visitor.labelled("Name of note in Redis").fill("remark");
            visitor.browser.button("Save").click();
            visitor.proceed("Save and copy", "/entities/\\w+");
            shop.await(() -> assertThat(shop.redis().commands().get("order:1:eu"))
                    .startsWith("{\"remark\":\"fragile\",\"id\":1,")
                    .contains("\"name\":\"Ada\"")
                    .doesNotContain("email"));

            edit(visitor, shop, "public.customers");
            visitor.browser.link("Redis Streams").click();
            visitor.arriveAt("target=\\w+");
            visitor.field("layout").selectOption("JSON");
            visitor.field("trimStrategy").selectOption("MAXLEN");
            visitor.field("trimMaxLen").fill("1000");
            visitor.field("streamKey").fill("people");
            assertThat(page.locator("#preview")).containsText("XADD people MAXLEN ~ 1000");
            visitor.photograph("stream");
            visitor.proceed("Save", "/entities/\\w+");

            shop.await(() -> {
                shop.sql("UPDATE customers SET name = 'Bob' WHERE id = 2");
                assertThat(shop.redis().commands().xlen("people")).isPositive();
            });
            assertThat(shop.redis()
                            .commands()
                            .xrange("people", Range.unbounded())
                            .get(0)
                            .getBody()
                            .get("payload"))
                    .contains("Bob")
                    .doesNotContain("email");
            shop.await(() -> assertThat(shop.redis().commands().hgetall("public::customers::2"))
                    .containsEntry("name", "Bob")
                    .doesNotContainKey("email"));

            edit(visitor, shop, "public.customers");
            visitor.browser.button("Stop sending here").click();
            visitor.proceed("Stop sending", "/entities/\\w+");
            assertThat(shop.pipeline().status("public.customers").required("targets"))
                    .hasSize(1);
        }
    }

    @Test
    void connectionsAndTablesAreChangedLater() {
        try (Scenario shop = Scenario.create().intoHashes();
                Visitor visitor = new Visitor(shop.database())) {
            shop.sql(CUSTOMERS);
            shop.sql("CREATE TABLE orders (id int PRIMARY KEY)", "INSERT INTO orders VALUES (1)");
            shop.replicate("{\"table\": \"public.customers\", \"exclude\": [\"email\"]}");
            String base = "/ui/pipelines/" + shop.pipeline().id();
            Page page = visitor.browser.open(base + "/connections");

            visitor.browser.link("Add a target").click();
            page.locator(".tile").getByText("Redis Streams").click();
            visitor.type(shop.redis().credentials());
            visitor.proceed("Test and save", "/connections");
            assertThat(page.locator(".checks")).hasCount(3);
            visitor.photograph("connections");
            visitor.browser.button("Send all here").click();
            visitor.proceed("Send", base);
            assertThat(shop.awaitEntries("public:customers", 2).get(0))
                    .containsKey("name")
                    .doesNotContainKey("email");

            visitor.browser.open(base + "/tables");
            assertThat(visitor.table("public.customers")).containsText("Added");
            visitor.table("public.orders").getByRole(AriaRole.CHECKBOX).check();
            visitor.proceed("Start", base);
            shop.awaitHashesMatch("orders");

            visitor.browser.open(base + "/connections");
            visitor.field("name").fill("Renamed " + shop.database().name());
            visitor.unfold("Variables");
            visitor.browser.button("Add a variable").click();
            visitor.labelled("Name of the variable").fill("app");
            visitor.labelled("Value of the variable").fill("shop");
            visitor.browser.button("Save").click();
            assertThat(page.locator("h1")).containsText("Renamed");
            assertThat(shop.api()
                            .get(shop.pipeline().path(""))
                            .json()
                            .at("/variables/app")
                            .asString())
                    .isEqualTo("shop");

            visitor.labelled("Redis keys").getByText("Edit").click();
            visitor.field("ttlSeconds").fill("600");
            visitor.browser.button("Test and save").click();
            assertThat(visitor.browser.dialog()).containsText("copies public.customers, public.orders again");
            visitor.proceed("Save and copy", "/connections");
            shop.await(() ->
                    assertThat(shop.redis().commands().ttl("public::orders::1")).isPositive());

            visitor.labelled("Redis Streams").locator("form button").click();
            visitor.browser.dialog().locator("[value=yes]").click();
            assertThat(page.locator(".agent")).hasCount(2);

            assertThat(TestUser.create(shop.millrace(), "VIEWER")
                            .pages()
                            .get(base + "/connections")
                            .ok()
                            .body())
                    .contains(shop.database().name())
                    .doesNotContain(
                            "Add a target", "/remove", "/details", PostgresServer.PASSWORD, RedisServer.PASSWORD);
        }
    }

    private static Page edit(Visitor visitor, Scenario shop, String entity) {
        String id = shop.pipeline().status(entity).required("entityId").asString();
        return visitor.browser.open("/ui/pipelines/" + shop.pipeline().id() + "/entities/" + id + "/edit");
    }

    private static String definitions(Scenario shop) {
        return shop.api().get(shop.pipeline().path("/config/entities")).ok().body();
    }
}
