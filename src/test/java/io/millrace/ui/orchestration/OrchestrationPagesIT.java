package io.millrace.ui.orchestration;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.options.AriaRole;
import io.millrace.fixture.Browser;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.TestUser;
import io.millrace.fixture.WebhookReceiver;
import java.util.List;
import org.junit.jupiter.api.Test;

class OrchestrationPagesIT {
    private static final String GROUP = "<b>Sales</b>";

    @Test
    void anAdminArrangesAPipelineAndAViewerOnlySeesIt() {
        try (Scenario shop = Scenario.create().intoHashes();
                WebhookReceiver receiver = new WebhookReceiver();
                Browser browser = Browser.asAdmin(shop.millrace())) {
            for (String table : List.of("carts", "customers", "orders", "prices", "products", "reviews", "stock")) {
                shop.sql("CREATE TABLE " + table + " (id int PRIMARY KEY)");
            }
            shop.pipeline().save("public.*");
            String pages = "/ui/pipelines/" + shop.pipeline().id();
            try {
                addAWebhook(browser, receiver);
                groupAndChain(browser, shop, pages);
                schedule(browser, pages);
                maintenance(browser, shop, pages);
                browser.open("/ui/webhooks");
                assertThat(browser.page().locator("#live")).containsText("Maintenance ended");
                browser.screenshot("webhooks");
            } finally {
                shop.api().delete("/webhooks/On-call");
            }
            assertThat(TestUser.create(shop.millrace(), "VIEWER")
                            .pages()
                            .get(pages + "/groups")
                            .ok()
                            .body())
                    .contains("&lt;b&gt;Sales")
                    .doesNotContain("hx-post");
        }
    }

    private static void addAWebhook(Browser browser, WebhookReceiver receiver) {
        browser.open("/ui/webhooks");
        browser.button("New webhook").click();
        browser.dialog().getByLabel("Name").fill("On-call");
        browser.dialog().getByLabel("URL").fill(receiver.url("/t0ken"));
        browser.dialog().getByLabel("Info").check();
        browser.screenshot("webhook-form");
        inDialog(browser, "Save").click();
        assertThat(browser.dialog()).containsText("whsec_");
        browser.open("/ui/webhooks");
        browser.button("Edit the webhook On-call").click();
        inDialog(browser, "Save").click();
        assertThat(browser.dialog()).containsText("Send a test to see");
        browser.open("/ui/webhooks");
        browser.clickAndLoad(browser.button("Send a test"));
        assertThat(browser.page().locator("#toasts")).containsText("The test was delivered");
        assertThat(browser.page().content()).doesNotContain("whsec_", "t0ken");
    }

    private static void groupAndChain(Browser browser, Scenario shop, String pages) {
        browser.open(pages + "/groups");
        browser.button("New group").click();
        browser.dialog().getByLabel("Name").fill(GROUP);
        browser.dialog().getByLabel("Teal").check();
        browser.dialog().getByLabel("Search entities").fill(".c");
        inDialog(browser, "Tick shown").click();
        browser.dialog().getByLabel("Search entities").fill("");
        browser.screenshot("group-form");
        browser.clickAndLoad(inDialog(browser, "Save"));
        assertThat(browser.page().locator("#groups")).containsText("public.carts, public.customers");

        browser.button("New chain").click();
        browser.dialog().locator("select").selectOption("public.carts");
        browser.dialog().getByLabel("public.carts").last().check();
        browser.expectStatus(400);
        inDialog(browser, "Save").click();
        assertThat(browser.dialog()).containsText("cycle");
        browser.screenshot("chain-form");
        browser.dialog().getByLabel("public.carts").last().uncheck();
        browser.dialog().getByLabel("public.products").last().check();
        browser.clickAndLoad(inDialog(browser, "Save"));
        assertThat(browser.page().locator("#chains")).containsText("public.carts");

        browser.clickAndLoad(browser.button("Start " + GROUP));
        assertThat(browser.page().locator("#chains")).containsText("for public.products");
        shop.awaitState("ACTIVE", "public.customers");
        assertThat(browser.open(pages).locator(".entities")).containsText("For the copy of public.products");
        browser.link("public.carts").click();
        assertThat(browser.page().locator("#heading")).containsText("Waiting");
        browser.open(pages + "/groups");
        browser.screenshot("groups");
        for (String what : List.of("the group " + GROUP, "the chain of public.carts")) {
            browser.open(pages + "/groups");
            saveUnchanged(browser, what);
            assertThat(browser.page().locator("#toasts")).containsText("Saved");
        }
        assertThat(browser.page().locator("#chains")).containsText("for public.products");
    }

    private static void schedule(Browser browser, String pages) {
        browser.open(pages + "/schedules");
        browser.button("New schedule").click();
        browser.dialog().getByLabel("Name").fill("Keep sales running");
        browser.dialog().getByLabel("Cron expression").fill("0 25 * * *");
        assertThat(browser.dialog().locator(".upcoming")).containsText("cannot be");
        browser.dialog().getByLabel("Cron expression").fill("30 2 * * *");
        browser.dialog().getByLabel("Time zone").fill("Asia/Tokyo");
        assertThat(browser.dialog().locator(".upcoming")).containsText("02:30 JST");
        browser.screenshot("schedule-form");
        browser.dialog().getByLabel("Action").selectOption("START");
        browser.dialog().getByLabel("Applies to").selectOption("The group " + GROUP);
        browser.dialog().getByLabel("Cron expression").fill("* * * * * *");
        browser.clickAndLoad(inDialog(browser, "Save"));
        assertThat(browser.page().locator("#schedules")).containsText("Started 2 entities.");
        browser.screenshot("schedules");
        browser.clickAndLoad(browser.button("Pause Keep sales running"));
        assertThat(browser.page().locator("#schedules")).containsText("Paused");
        browser.open(pages + "/schedules");
        saveUnchanged(browser, "the schedule Keep sales running");
        assertThat(browser.page().locator("#toasts")).containsText("Saved");
        assertThat(browser.page().locator("#schedules")).containsText("Start the group " + GROUP);
    }

    private static void maintenance(Browser browser, Scenario shop, String pages) {
        shop.pipeline().command("maintenance/enter");
        browser.preferDark(true);
        browser.open(pages + "/groups");
        assertThat(browser.button("Start " + GROUP)).isDisabled();
        browser.screenshot("maintenance");
        browser.preferDark(false);
        browser.clickAndLoad(browser.button("End maintenance"));
        shop.awaitState("ACTIVE", "public.customers");
    }

    private static void saveUnchanged(Browser browser, String what) {
        browser.button("Edit " + what).click();
        browser.clickAndLoad(inDialog(browser, "Save"));
    }

    private static Locator inDialog(Browser browser, String button) {
        return browser.dialog()
                .getByRole(
                        AriaRole.BUTTON,
                        new Locator.GetByRoleOptions().setName(button).setExact(true));
    }
}
