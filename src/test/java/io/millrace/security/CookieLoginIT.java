package io.millrace.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PageClient;
import io.millrace.fixture.TestUser;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("smoke")
class CookieLoginIT {
    private static final MillraceProcess MILLRACE = MillraceProcess.shared();
    private static final TestUser MANAGER = TestUser.create(MILLRACE, "MANAGER");

    private final PageClient stranger = new PageClient(MILLRACE.anonymous());

    @Test
    void aStrangerLogsInAndComesBackToThePage() {
        assertThat(location(stranger.get("/ui/account?a=b%20c")))
                .endsWith("/ui/login?next=%2Fui%2Faccount%3Fa%3Db%2520c");
        Response toHtmx = stranger.send(stranger.request("/ui/a/part")
                .header("HX-Request", "true")
                .header("HX-Current-URL", MILLRACE.anonymous().url() + "/ui/account"));
        assertThat(toHtmx.headers().firstValue("HX-Redirect")).hasValue("/ui/login?next=%2Fui%2Faccount");

        Response loggedIn = logIn("/ui/account?a=b%20c");

        assertThat(location(loggedIn)).endsWith("/ui/account?a=b%20c");
        assertThat(loggedIn.headers().allValues("Set-Cookie"))
                .singleElement()
                .asString()
                .contains("millrace-login=", "Path=/ui", "HttpOnly", "SameSite=Lax")
                .doesNotContain("Secure");
    }

    @Test
    void theLoginLeadsToNoOtherSite() {
        for (String next : List.of("https://other.invalid/ui", "//other.invalid", "/ui/{x}", "/ui/a\r\nX: y")) {
            assertThat(location(logIn(next))).isIn("/ui", MILLRACE.anonymous().url() + "/ui");
        }
    }

    @Test
    void aFormNeedsTheCsrfTokenOfItsOwnLogin() {
        Map<String, String> login = Map.of("username", MANAGER.username(), "password", MANAGER.password());
        assertThat(stranger.send(stranger.form("/ui/login", login)).status()).isEqualTo(403);

        PageClient pages = MANAGER.pages();
        for (String token : List.of("", stranger.csrfToken(), MANAGER.pages().csrfToken())) {
            assertThat(pages.send(pages.form("/ui/logout", Map.of("_csrf", token)))
                            .status())
                    .isEqualTo(403);
        }
        assertThat(location(pages.send(pages.form("/ui/logout", Map.of("_csrf", pages.csrfToken())))))
                .endsWith("/ui/login?left");
    }

    @Test
    void aLogoutVoidsEveryCopyOfTheCookie() {
        PageClient pages = MANAGER.pages();
        PageClient copy = pages.copyFor(MILLRACE.anonymous());
        assertThat(copy.get("/ui/nothing").status()).isEqualTo(404);

        pages.post("/ui/logout", Map.of());

        assertThat(location(copy.get("/ui/nothing"))).contains("/ui/login");
    }

    @Test
    void noCookieOpensTheApi() {
        PageClient pages = MANAGER.pages();

        assertThat(pages.get("/pipelines").status()).isEqualTo(401);
        assertThat(pages.get("/pipelines/p/agents/add?agentInternalName=redis").status())
                .isEqualTo(401);
    }

    @Test
    void pagesAllowNoInlineScriptOrStyle() {
        assertThat(stranger.get("/ui/login")
                        .ok()
                        .headers()
                        .firstValue("Content-Security-Policy")
                        .orElseThrow())
                .contains("default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
                .doesNotContain("unsafe");
    }

    private Response logIn(String next) {
        return stranger.post(
                "/ui/login", Map.of("username", MANAGER.username(), "password", MANAGER.password(), "next", next));
    }

    private static String location(Response answer) {
        assertThat(answer.status()).as(answer.body()).isEqualTo(302);
        return answer.headers().firstValue("Location").orElseThrow();
    }
}
