package io.millrace.ui.account;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import io.millrace.fixture.ApiClient;
import io.millrace.fixture.Browser;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.TestUser;
import java.util.List;
import org.junit.jupiter.api.Test;

class AccountPagesIT {
    private final MillraceProcess millrace = MillraceProcess.shared();

    @Test
    void aUserLogsInMakesATokenChangesThePasswordAndLogsOut() {
        TestUser user = TestUser.create(millrace, "MANAGER");
        try (Browser browser = Browser.anonymous(millrace)) {
            Page page = browser.open("/ui/account");
            page.getByLabel("Username").fill(user.username());
            page.locator("#password").fill("a wrong password");
            browser.button("Log in").click();
            assertThat(page.locator("main [role=alert]")).containsText("password is wrong");
            assertThat(page.getByLabel("Username")).hasValue(user.username());
            browser.screenshot("login");
            page.locator("#password").fill(user.password());
            browser.button("Log in").click();

            ApiClient revoked = createToken(browser, "<script>alert(1)</script>");
            ApiClient kept = createToken(browser, "nightly export");
            browser.screenshot("account");
            browser.button("Revoke <script>alert(1)</script>").click();
            browser.dialog()
                    .getByText("Revoke", new Locator.GetByTextOptions().setExact(true))
                    .click();
            assertThat(page.locator("#toasts")).containsText("Revoked <script>");
            assertThat(revoked.get("/auth/me").status()).isEqualTo(401);
            kept.get("/auth/me").ok();

            browser.expectStatus(400);
            browser.button("Change password").click();
            page.getByLabel("Current password").fill("a wrong password");
            page.getByLabel("New password").fill("chosen by me");
            page.getByLabel("Repeat it").fill("chosen by me");
            browser.button("Save password").click();
            assertThat(browser.dialog()).containsText("current password is wrong");
            browser.screenshot("account-password");
            page.getByLabel("Current password").fill(user.password());
            browser.button("Save password").click();
            assertThat(page.locator("#toasts")).containsText("Password changed");
            assertThat(kept.get("/auth/me").status()).isEqualTo(401);
            millrace.anonymous().login(user.username(), "chosen by me");

            browser.button("Log out").click();
            assertThat(page.locator("main")).containsText("You have logged out");
        }
    }

    @Test
    void aSuperAdminManagesAUserAndFindsThatInTheAuditTrail() {
        try (Browser browser = Browser.asAdmin(millrace)) {
            Page page = browser.open("/ui/users");
            browser.expectStatus(409);
            browser.button("Add user").click();
            page.getByLabel("Username").fill("Admin");
            page.getByLabel("First password").fill("a first password");
            browser.button("Add").click();
            assertThat(browser.dialog()).containsText("already");
            browser.screenshot("users-add");
            page.getByLabel("Username").fill("hopper");
            browser.button("Add").click();
            assertThat(page.locator("#toasts")).containsText("Added hopper");
            browser.screenshot("users");

            browser.link("hopper").click();
            page.locator("[value=MANAGER]").check();
            browser.screenshot("user");
            browser.button("Save role").click();
            assertThat(page.locator("#toasts")).containsText("now a Manager");
            browser.link("hopper").click();
            browser.button("Set password").click();
            page.getByLabel("New password").fill("a second password");
            browser.button("Save password").click();
            assertThat(page.locator("#toasts")).containsText("has a new password");
            ApiClient hopper = millrace.anonymous().login("hopper", "a second password");
            assertThat(hopper.get("/auth/me").body()).contains("MANAGER");

            browser.link("hopper").click();
            browser.button("Delete user").click();
            browser.button("Delete").click();
            assertThat(page.locator("#toasts")).containsText("Deleted hopper");
            assertThat(hopper.get("/auth/me").status()).isEqualTo(401);

            browser.open("/ui/audit");
            browser.preferDark(true);
            browser.screenshot("audit");
            page.getByLabel("Search the audit trail").fill("username: hopper");
            assertThat(page.locator("tbody .name"))
                    .hasText(new String[] {"Delete user", "Change user", "Change user", "Add user"});
        }
    }

    @Test
    void thePagesFitANarrowScreenAndNoPasswordCanEndUpInAnAddress() {
        TestUser user = TestUser.create(millrace, "SUPER_ADMIN");
        user.apiToken("READ");
        try (Browser browser = Browser.anonymous(millrace).logIn(user.username(), user.password())) {
            browser.page().setViewportSize(360, 800);
            for (String path : List.of("/ui/audit", "/ui/account", "/ui/users", "/ui/users/" + user.username())) {
                Page page = browser.open(path);
                browser.screenshot("narrow" + path.replace('/', '-'));
                page.waitForFunction("() => document.documentElement.scrollWidth <= innerWidth");
                // Until htmx has loaded, the browser sends a form by itself.
                assertThat(page.locator("form:has([type=password]):not([method=post])"))
                        .hasCount(0);
            }
        }
    }

    @Test
    void swaggerUiWorksUnderTheContentSecurityPolicy() {
        try (Browser browser = Browser.anonymous(millrace)) {
            Page page = browser.open("/swagger-ui.html");
            Locator login = page.locator("#operations-Login-logIn");
            login.locator(".opblock-summary-control").click();
            login.locator("textarea")
                    .fill("{\"username\": \"admin\", \"password\": \"" + MillraceProcess.PASSWORD + "\"}");
            browser.button("Execute").click();

            assertThat(login.locator(".live-responses-table")).containsText("apiToken");
        }
    }

    private ApiClient createToken(Browser browser, String name) {
        browser.button("New token").click();
        browser.page().locator("#name").fill(name);
        browser.button("Create token").click();
        assertThat(browser.page().locator("#tokens tbody")).containsText(name);
        return new ApiClient(
                millrace.anonymous().url(),
                browser.page().locator("#tokens pre").textContent());
    }
}
