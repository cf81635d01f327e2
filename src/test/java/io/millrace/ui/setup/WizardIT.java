package io.millrace.ui.setup;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.SelectOption;
import io.millrace.fixture.Certificates;
import io.millrace.fixture.MongoServer;
import io.millrace.fixture.MongoTestDatabase;
import io.millrace.fixture.MysqlDatabase;
import io.millrace.fixture.MysqlServer;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Base64;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WizardIT {
    private static final String SCRIPT = "<script>alert(1)</script>";

    @Test
    void aNewcomerSeesDataInRedisOnTheFifthScreen() {
        try (PostgresDatabase shop = PostgresServer.shared().createDatabase();
                RedisDatabase redis = RedisServer.shared().createDatabase();
                Visitor visitor = new Visitor(shop)) {
            shop.execute(
                    "CREATE TABLE customers (id int PRIMARY KEY, name text, email text)",
                    "INSERT INTO customers VALUES (1, 'Ada', 'ada@example.com'), (2, 'Grace', 'grace@example.com')",
                    "CREATE TABLE \"" + SCRIPT + "\" (id int PRIMARY KEY, \"<b>\" text)",
                    "INSERT INTO \"" + SCRIPT + "\" VALUES (1, '<img src=x>')");
            Page page = visitor.browser.open("/ui/setup");

            visitor.type(shop.credentials());
            visitor.field("password").fill("not-the-password");
            visitor.field("password").press("Enter");
            assertThat(visitor.outcome()).containsText("password");
            assertThat(visitor.field("password")).hasValue("not-the-password");
            assertThat(visitor.field("database")).hasValue(shop.name());
            assertThat(visitor.millrace.api().get("/pipelines").body()).doesNotContain(shop.name());
            visitor.photograph("source");
            visitor.field("password").fill(PostgresServer.PASSWORD);
            visitor.proceed("Test and continue", "/agents/new");

            assertThat(page.locator(".checks")).containsText("The server takes a replication connection.");
            visitor.type(redis.credentials());
            visitor.unfold("ACL line");
            assertThat(page.locator("#acl")).containsText("on ~millrace:* ~public:* +multi");
            visitor.photograph("target");
            visitor.proceed("Test and continue", "/name");

            assertThat(visitor.field("name")).hasValue(shop.name());
            assertThat(page.locator(".checks")).hasCount(2);
            visitor.photograph("name");
            visitor.proceed("Continue", "/tables");

            assertThat(visitor.table("public." + SCRIPT)).isVisible();
            visitor.labelled("Select all").check();
            visitor.proceed("Start", "/live");

            assertThat(page.locator("main")).containsText("Your data is in Redis");
            page.locator("#sampled").selectOption(new SelectOption().setLabel("public." + SCRIPT));
            assertThat(page.locator("#sample")).containsText("<img src=x>");
            page.locator("#sampled").selectOption(new SelectOption().setLabel("public.customers"));
            assertThat(page.locator("#sample")).containsText("public::customers::2");
            assertThat(visitor.screens).hasSize(5);
            assertThat(redis.commands().hget("public::customers::1", "name")).isEqualTo("Ada");
            assertThat(redis.commands().hget("public::" + SCRIPT + "::1", "<b>"))
                    .isEqualTo("<img src=x>");
            visitor.photograph("live");

            shop.execute(
                    "INSERT INTO customers VALUES (3, 'Cy', ''), (4, 'Di', '')",
                    "UPDATE customers SET name = 'Lovelace' WHERE id = 1");
            Waits.await()
                    .until(() -> redis.commands()
                            .hget("public::customers::1", "name")
                            .equals("Lovelace"));
            redis.commands().hset("public::customers::2", "name", "Only in Redis");
            visitor.browser.button("Refresh").click();
            assertThat(page.locator("#sample")).containsText("Only in Redis");
            assertThat(page.locator("#sample")).containsText("Lovelace");
        }
    }

    @Test
    void eachFailureHasAStatementThatMendsIt() {
        try (PostgresDatabase shop = PostgresServer.shared().createDatabase();
                RedisDatabase redis = RedisServer.shared().createDatabase();
                Visitor visitor = new Visitor(shop)) {
            String role = shop.server().createRole("");
            shop.execute(
                    "CREATE TABLE customers (id int PRIMARY KEY, name text)",
                    "CREATE UNLOGGED TABLE sessions (id int PRIMARY KEY)",
                    "CREATE TABLE \"a+b & c\" (line text)",
                    "CREATE VIEW names AS SELECT * FROM customers",
                    "GRANT CREATE ON DATABASE " + shop.name() + " TO " + role,
                    "ALTER TABLE customers OWNER TO " + role,
                    "ALTER TABLE sessions OWNER TO " + role,
                    "GRANT SELECT ON ALL TABLES IN SCHEMA public TO " + role);
            Page page = visitor.browser.open("/ui/setup");
            visitor.type(shop.credentials(role));
            visitor.browser.button("Test and continue").click();

            String statement = copy(visitor, visitor.outcome().locator("li.bad"));
            assertThat(statement).contains(role).endsWith("REPLICATION;");
            assertThat(visitor.millrace.api().get("/pipelines").body()).doesNotContain(shop.name());
            visitor.photograph("preflight");
            visitor.proceed("Continue anyway", "/agents/new");
            assertThat(page.locator(".checks summary")).containsText("1 failed");
            shop.execute(statement);
            visitor.browser.button("Check again").click();
            assertThat(page.locator(".checks summary")).containsText("passed");

            visitor.browser.open("/ui/setup");
            page.locator(".unfinished:not([open]) summary").all().forEach(Locator::click);
            page.locator(".unfinished li")
                    .filter(new Locator.FilterOptions().setHasText(shop.name()))
                    .getByText("Resume")
                    .click();
            visitor.arriveAt("/agents/new");
            visitor.type(redis.credentials());
            visitor.browser.button("Test and add another").click();
            visitor.browser.link("Skip").click();
            visitor.proceed("Continue", "/tables");

            visitor.table("public.customers").getByRole(AriaRole.CHECKBOX).check();
            Locator sessions = visitor.table("public.sessions");
            assertThat(sessions.getByRole(AriaRole.CHECKBOX)).isDisabled();
            assertThat(visitor.table("public.names")).containsText("A view has no log");
            visitor.unfold("is unlogged");
            visitor.photograph("tables");
            shop.execute(copy(visitor, sessions));
            visitor.browser.button("Check again").click();
            assertThat(sessions.getByRole(AriaRole.CHECKBOX)).isEnabled();
            assertThat(page.locator("[data-count]")).hasText("1 of 2 selected");

            visitor.unfold("has no replica identity");
            visitor.table("public.a+b & c").getByText("Set it up by hand").click();
            assertThat(page.locator("#preview")).containsText("each hash needs a key");
            visitor.labelled("line is part of the key").check();
            assertThat(page.locator("#sketch")).hasText("public::a+b & c::{line}");
            visitor.proceed("Save", "/shape");
            visitor.photograph("shape");

            visitor.browser.button("Discard").click();
            visitor.browser.dialog().locator("[value=yes]").click();
            visitor.arriveAt("/ui/setup");
            assertThat(visitor.millrace.api().get("/pipelines").body()).doesNotContain(shop.name());
        }
    }

    @Test
    void twoThousandTablesAreSearchedAndSelected() {
        try (PostgresDatabase shop = PostgresServer.shared().createDatabase();
                RedisDatabase redis = RedisServer.shared().createDatabase();
                Visitor visitor = new Visitor(shop)) {
            for (int first = 1; first <= 2000; first += 500) {
                shop.execute(IntStream.range(first, first + 500)
                        .mapToObj(
                                n -> "CREATE TABLE " + (n % 4 == 0 ? "sales_" : "stock_") + n + " (id int PRIMARY KEY)")
                        .collect(Collectors.joining("; ")));
            }
            visitor.connect("PostgreSQL", shop.credentials(), "Redis keys", redis.credentials());
            Locator count = visitor.page.locator("[data-count]");
            assertThat(count).hasText("0 of 2,000 selected");

            visitor.labelled("Search tables").fill("SALES");
            visitor.labelled("Select all 500 found").check();
            assertThat(count).hasText("500 of 2,000 selected");
            assertThat(visitor.page.locator(".object:not([hidden])")).hasCount(500);
            visitor.labelled("Search tables").fill("");
            visitor.labelled("Select all").check();
            visitor.page.locator("[data-name='public.stock_1'] input").uncheck();
            visitor.page.getByText("Customise first").click();
            visitor.arriveAt("/shape");

            assertThat(visitor.pipeline().statuses()).hasSize(1999);
            assertThat(visitor.page.locator("[data-name='public.stock_1']")).hasCount(0);
        }
    }

    @Test
    void anUploadedCertificateIsTrustedAndNoSecretComesBack() throws IOException {
        Certificates certificates = Certificates.shared();
        try (PostgresDatabase shop = PostgresServer.shared().createDatabase();
                RedisServer secured = RedisServer.startWithTls(
                        certificates, "tls-auth-clients yes", "user app on >" + RedisServer.PASSWORD + " ~* +@all");
                Visitor visitor = new Visitor(shop)) {
            shop.execute(
                    "CREATE TABLE customers (id int PRIMARY KEY, name text)",
                    "INSERT INTO customers VALUES (1, 'Ada')");
            Page page = visitor.browser.open("/ui/setup");
            visitor.labelled("Connection string").first().check();
            visitor.field("url").fill(shop.connectionString());
            visitor.proceed("Test and continue", "/agents/new");

            visitor.type(secured.database(0).credentials("app"));
            visitor.field("tls").check();
            Locator identity = page.locator("[data-group=identity]");
            identity.locator("select").selectOption("UPLOAD");
            identity.locator("[type=file]").setInputFiles(certificates.identity(Certificates.Format.PKCS12));
            identity.locator("[type=password]").fill(Certificates.PASSWORD);
            visitor.browser.button("Test and continue").click();
            assertThat(visitor.outcome()).containsText("certificate");
            Locator trust = page.locator("[data-group=trust]");
            trust.locator("select").selectOption("UPLOAD");
            trust.locator("[type=file]").setInputFiles(certificates.authority());
            visitor.photograph("tls");
            visitor.proceed("Test and continue", "/name");

            visitor.browser.link("Edit").last().click();
            visitor.arriveAt("/agents/\\w+");
            assertThat(page.content())
                    .doesNotContain(RedisServer.PASSWORD, Certificates.PASSWORD)
                    .doesNotContain(Base64.getEncoder()
                            .encodeToString(Files.readAllBytes(certificates.authority()))
                            .substring(0, 60));
            visitor.field("port").fill(String.valueOf(RedisServer.shared().port()));
            visitor.browser.button("Test and continue").click();
            assertThat(visitor.outcome()).containsText("Type the password again.");
            visitor.field("port").fill(String.valueOf(secured.port()));
            visitor.field("ttlSeconds").fill("600");
            visitor.proceed("Test and continue", "/name");
            visitor.proceed("Continue", "/tables");
            visitor.table("public.customers").getByRole(AriaRole.CHECKBOX).check();
            visitor.proceed("Start", "/live");

            assertThat(page.locator("#sample")).containsText("Ada");
            assertThat(visitor.millrace
                            .api()
                            .get(visitor.pipeline().path("/agents"))
                            .body())
                    .contains("\"ttlSeconds\":600");
        }
    }

    @ParameterizedTest
    @CsvSource({"MYSQL, MySQL", "MARIADB, MariaDB"})
    void aBinlogSourceReachesAStream(MysqlServer.Product product, String tile) {
        try (MysqlDatabase shop = MysqlServer.shared(product).createDatabase();
                RedisDatabase redis = RedisServer.shared().createDatabase();
                Visitor visitor = new Visitor(shop)) {
            shop.execute(
                    "CREATE TABLE customers (id int PRIMARY KEY, name text)",
                    "CREATE TABLE old (id int PRIMARY KEY) ENGINE = MyISAM",
                    "INSERT INTO customers VALUES (1, 'Ada')");
            visitor.connect(tile, shop.credentials(), "Redis Streams", redis.credentials());
            assertThat(visitor.table(shop.name() + ".old")).containsText("ENGINE = InnoDB;");
            visitor.table(shop.name() + ".customers")
                    .getByRole(AriaRole.CHECKBOX)
                    .check();
            visitor.proceed("Start", "/live");

            assertThat(visitor.page.locator("#sample")).containsText("Ada");
            assertThat(redis.commands().xlen(shop.name() + ":customers")).isOne();
        }
    }

    @Test
    void aDocumentsFieldIsKeptOutOfRedis() {
        try (MongoTestDatabase shop = MongoServer.shared().createDatabase();
                RedisDatabase redis = RedisServer.shared().createDatabase();
                Visitor visitor = new Visitor(shop)) {
            shop.insert("customers", "{_id: 7, name: 'Ada', card: '4111'}");
            visitor.connect("MongoDB", shop.credentials(), "Redis keys", redis.credentials());
            visitor.table(shop.name() + ".customers")
                    .getByRole(AriaRole.CHECKBOX)
                    .check();
            visitor.proceed("Customise first", "/shape");
            visitor.browser.link("Edit " + shop.name() + ".customers").click();
            assertThat(visitor.page.locator("#preview")).containsText("4111");
            visitor.browser.button("Name a field").click();
            visitor.labelled("Field of the document").fill("card");
            visitor.proceed("Save", "/shape");

            visitor.browser.link("Edit " + shop.name() + ".customers").click();
            visitor.labelled("Name of _id in Redis").fill("id");
            visitor.proceed("Save", "/shape");
            visitor.proceed("Start", "/live");

            assertThat(visitor.page.locator("#sample")).containsText("Ada");
            assertThat(redis.commands().hgetall(shop.name() + "::customers::7"))
                    .isEqualTo(Map.of("id", "7", "name", "Ada"));
        }
    }

    private static String copy(Visitor visitor, Locator within) {
        within.locator("[data-copy]").click();
        assertThat(within.locator("[data-copy]")).hasText("Copied");
        return (String) visitor.page.evaluate("navigator.clipboard.readText()");
    }
}
