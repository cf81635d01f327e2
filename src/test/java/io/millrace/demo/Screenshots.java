package io.millrace.demo;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Page;
import io.millrace.fixture.Browser;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Waits;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Makes the pictures in {@code docs/images} from a running service. Its name keeps it out of the test suite. */
class Screenshots {
    private static final int PLOTTED_SECONDS = 35;

    @AutoClose
    private final PostgresServer postgres = PostgresServer.start();

    @AutoClose
    private final RedisServer redis = RedisServer.start();

    @AutoClose
    private final MillraceProcess millrace = MillraceProcess.start();

    @AutoClose("shutdownNow")
    private final ScheduledExecutorService trade = Executors.newSingleThreadScheduledExecutor();

    private final PostgresDatabase database = postgres.createDatabase("shop", "");

    @Test
    void take() {
        Shop shop = Shop.seed(database);
        database.execute("""
                CREATE TABLE stock (id int PRIMARY KEY, units int NOT NULL);
                INSERT INTO stock SELECT n, 100 FROM generate_series(1, 2000) n;
                CREATE TABLE reviews (id int PRIMARY KEY, stars int NOT NULL);
                INSERT INTO reviews SELECT n, 1 + n % 5 FROM generate_series(1, 500000) n;
                ANALYZE""");
        try (Browser browser = Browser.asAdmin(millrace)) {
            assertThat(browser.page()).hasURL(Pattern.compile("/ui/setup$"));
            save(browser.page(), "setup");
            PipelineClient pipeline = pipelines();
            Future<?> trading = trade.scheduleWithFixedDelay(
                    () -> {
                        shop.takeOrder();
                        database.execute(
                                "UPDATE stock SET units = units + 1 WHERE id < 900 + 350 * sin(extract(epoch FROM now()) / 6)");
                    },
                    0,
                    250,
                    TimeUnit.MILLISECONDS);
            running(browser, pipeline, trading);
        }
    }

    private void running(Browser browser, PipelineClient pipeline, Future<?> trading) {
        String path = "/ui/pipelines/" + pipeline.id();
        Page page = browser.open(path);
        page.setViewportSize(1280, 810);
        // The plots need a past.
        page.waitForTimeout(PLOTTED_SECONDS * 1000);
        pipeline.start("public.reviews");
        assertThat(page.locator(".copy-progress")).containsText(Pattern.compile("\\d{3},\\d{3} of about"));
        browser.preferDark(true);
        save(page, "pipeline-dark");
        browser.preferDark(false);
        save(page, "pipeline");

        page.setViewportSize(1280, 500);
        save(browser.open("/ui"), "pipelines");

        trading.cancel(false);
        browser.preferDark(true);
        page.setViewportSize(1280, 850);
        String customers =
                pipeline.status("public.customers").required("entityId").asString();
        browser.open(path + "/entities/" + customers + "/edit").waitForSelector("#preview .sample");
        save(page, "editor-dark");

        page.setViewportSize(1280, 540);
        redis.commands().hset("public::customers::2", "city", "Arlington");
        save(browser.open(path + "/lookup?entity=public.customers&key=2"), "lookup-dark");
    }

    /** The busy one, beside one that lacks a permission and one that is well. */
    private PipelineClient pipelines() {
        PipelineClient shop = pipeline("Shop", 0, "~* +@all");
        shop.addAgent("redis-streams", redis.credentials());
        shop.save("""
                {"table": "public.customers", "target": "redis"}""", """
                {"table": "public.products", "target": "redis"}""", """
                {"table": "public.stock", "target": "redis"}""", """
                {"table": "public.reviews", "target": "redis", "settings": {"batchSize": 15}}""", "public.orders");
        shop.start("public.customers", "public.products", "public.stock", "public.orders");

        PipelineClient prices = pipeline("Price cache", 1, "~millrace:* +@all");
        prices.save("public.products");
        prices.start();
        PipelineClient profiles = pipeline("Customer profiles", 2, "~* +@all");
        profiles.save("public.customers", "public.orders");
        profiles.start();
        Waits.await().until(() -> profiles.states().stream().allMatch("ACTIVE"::equals));
        return shop;
    }

    private PipelineClient pipeline(String name, int index, String permissions) {
        PipelineClient pipeline = PipelineClient.create(millrace::api, name);
        pipeline.addAgent("postgresql-cdc", database.credentials());
        pipeline.addAgent("redis", redis.database(index).credentials(redis.createUser(permissions)));
        return pipeline;
    }

    private static void save(Page page, String name) {
        page.evaluate("new Promise(requestAnimationFrame)");
        page.screenshot(new Page.ScreenshotOptions().setPath(Path.of("docs", "images", name + ".png")));
    }
}
