package io.millrace.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PageClient;
import io.millrace.fixture.TestUser;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * Sends every route as every kind of caller, and compares who got through with {@code src/test/resources/routes}. There,
 * a line such as {@code [admin manager write-token]} names the callers of the routes below it. Both API tokens are a Super
 * admin's.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RoutesIT {
    private static final String LOGOUT = "/ui/logout";

    private final MillraceProcess millrace = MillraceProcess.start(Map.of(
            "MILLRACE_METRICS_TOKEN", "scrape",
            "MANAGEMENT_ENDPOINTS_WEB_EXPOSURE_INCLUDE", "health,prometheus,mappings"));
    private final List<Route> routes = Route.all(millrace.api());
    private final TestUser admin = TestUser.admin(millrace);
    private final Map<String, TestUser> users = Map.of(
            "admin", admin,
            "manager", TestUser.create(millrace, "MANAGER"),
            "viewer", TestUser.create(millrace, "VIEWER"));
    private final Map<String, PageClient> browsers = new HashMap<>();

    @AfterAll
    void stop() {
        millrace.close();
    }

    @Test
    void eachRouteAdmitsTheListedCallersAndNoOthers() throws IOException {
        Map<String, ApiClient> clients = new HashMap<>(Map.of(
                "anonymous", millrace.anonymous(),
                "metrics-token", new ApiClient(millrace.api().url(), "scrape"),
                "read-token", admin.apiToken("READ"),
                "write-token", admin.apiToken("WRITE")));
        users.forEach((name, user) -> clients.put(name, user.api()));
        Map<String, Set<String>> listed = listed();
        List<String> faults = new ArrayList<>();

        for (Route route : routes) {
            Set<String> admitted = new TreeSet<>();
            clients.forEach((name, client) -> {
                Response answer = route.isPage() && (users.containsKey(name) || name.equals("anonymous"))
                        ? sendAsBrowser(name, route)
                        : client.send(fill(client.request(route.path()), route));
                if (!isRefusal(answer)) {
                    admitted.add(name);
                }
                if (answer.status() == 500) {
                    faults.add(route.name() + " answered 500 to " + name);
                }
            });
            if (!admitted.equals(listed.get(route.name()))) {
                faults.add(route.name() + " admits " + admitted + ", but is "
                        + (listed.containsKey(route.name()) ? "listed for " + listed.get(route.name()) : "not listed"));
            }
        }
        routes.forEach(route -> listed.remove(route.name()));
        listed.keySet().forEach(name -> faults.add(name + " is listed, but is no route"));

        Files.write(Path.of("target", "route-faults.txt"), faults);
        assertThat(faults).as("all of them are in target/route-faults.txt").isEmpty();
    }

    @Test
    void aCookieAloneChangesNoPageAndOpensNothingElse() {
        PageClient browser = browser("admin");
        for (Route route : routes) {
            HttpRequest.Builder request = fill(browser.request(route.path()), route);
            if (!route.isPage()) {
                int withoutCookie = millrace.anonymous().send(request.copy()).status();
                assertThat(browser.send(request).status()).as(route.name()).isEqualTo(withoutCookie);
            } else if (!route.verb().equals("GET")) {
                assertThat(browser.send(request).status()).as(route.name()).isEqualTo(403);
            }
        }
    }

    private Response sendAsBrowser(String name, Route route) {
        PageClient browser = browser(name);
        Response answer =
                browser.send(fill(browser.request(route.path()), route).header("X-CSRF-TOKEN", browser.csrfToken()));
        if (route.pattern().equals(LOGOUT)) {
            browsers.remove(name);
        }
        return answer;
    }

    private PageClient browser(String name) {
        return browsers.computeIfAbsent(
                name,
                known -> users.containsKey(name) ? users.get(name).pages() : new PageClient(millrace.anonymous()));
    }

    private static HttpRequest.Builder fill(HttpRequest.Builder request, Route route) {
        route.headers().forEach(request::header);
        return request.method(route.verb(), BodyPublishers.noBody());
    }

    private static boolean isRefusal(Response answer) {
        return answer.status() == 401
                || answer.status() == 403
                || answer.headers().firstValue("Location").orElse("").matches(".*/ui/login(\\?next=.*)?");
    }

    static Map<String, Set<String>> listed() throws IOException {
        Map<String, Set<String>> listed = new HashMap<>();
        try (Stream<Path> files = Files.list(Path.of("src", "test", "resources", "routes"))) {
            for (Path file : files.toList()) {
                Set<String> callers = Set.of();
                for (String line :
                        Files.readString(file).lines().map(String::strip).toList()) {
                    if (line.startsWith("[")) {
                        callers = new TreeSet<>(
                                List.of(line.substring(1, line.length() - 1).split("[, ]+")));
                    } else if (!line.isEmpty() && !line.startsWith("#")) {
                        assertThat(listed.put(line.replaceAll("\\s+", " "), callers))
                                .as("%s is listed twice", line)
                                .isNull();
                    }
                }
            }
        }
        return listed;
    }
}
