package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PageClient;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.TestUser;
import io.millrace.model.problem.RowData;
import java.io.IOException;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Real rows fail in several ways, and each has a word in its key or value that a Viewer must find nowhere. */
class RowDataIT {
    private static final String PRIVATE = "qz-private";
    private static final MillraceProcess MILLRACE = MillraceProcess.shared();
    private static final TestUser VIEWER = TestUser.create(MILLRACE, "VIEWER");

    private final ApiClient viewer = VIEWER.api();

    @Test
    void errorsQuoteTheirRowsToAManagerAlone() throws IOException {
        RedisServer redis = RedisServer.shared();
        RedisDatabase keys = redis.createDatabase();
        try (Scenario shop = Scenario.on(MILLRACE, PostgresServer.shared().createDatabase(), keys)) {
            shop.into("redis", keys.credentials(redis.createUser("~millrace:* ~public::* +@all")), "{}");
            shop.sql(
                    "CREATE TABLE computed (id text PRIMARY KEY, n int); INSERT INTO computed VALUES ('qz-private', 0)",
                    "CREATE TABLE taken (id text PRIMARY KEY); INSERT INTO taken VALUES ('qz-private')",
                    "CREATE TABLE twice (id text); INSERT INTO twice VALUES ('qz-private'), ('qz-private')",
                    "CREATE VIEW unreadable AS SELECT id::int FROM taken");
            shop.redis().commands().set("public::taken::qz-private", "not a hash");
            shop.pipeline()
                    .save(
                            "{\"table\": \"public.computed\", \"computed\": {\"share\": \"1 / row.n\"}}",
                            "{\"table\": \"public.taken\"}",
                            "{\"table\": \"public.taken\", \"name\": \"public.denied\", \"scope\": \"forbidden\"}",
                            "{\"table\": \"public.twice\", \"keyMapping\": {\"keys\": [\"id\"]}}",
                            "{\"table\": \"public.unreadable\", \"keyMapping\": {\"keys\": [\"id\"]}}");
            shop.pipeline().start();
            for (String table : List.of("computed", "taken", "denied", "twice", "unreadable")) {
                shop.await(() -> assertThat(shop.awaitError("public." + table).toString())
                        .contains(PRIVATE));
            }

            String id = shop.pipeline().id();
            for (String path : List.of(
                    shop.pipeline().path("/entities-status"), "/notifications?pipelineId=" + id, "/actuator/health")) {
                assertQuotedToAManagerAlone(
                        shop.api().get(path).body(), viewer.get(path).body());
            }
            assertThat(MILLRACE.log()).contains("the row id=" + PRIVATE);

            PageClient adminPages = TestUser.admin(MILLRACE).pages();
            PageClient viewerPages = VIEWER.pages();
            List<String> pages = new ArrayList<>(List.of("/ui/pipelines/" + id, "/ui/notifications?pipeline=" + id));
            shop.pipeline()
                    .statuses()
                    .forEach(status -> pages.add("/ui/pipelines/" + id + "/entities/"
                            + status.required("entityId").asString()));
            for (String page : pages) {
                assertQuotedToAManagerAlone(
                        adminPages.get(page).ok().body(),
                        viewerPages.get(page).ok().body());
            }
            assertThat(viewerPages
                            .get("/ui/notifications?pipeline=" + id + "&q=" + PRIVATE)
                            .body())
                    .doesNotContain("failed on the row");

            for (String path : allThatAViewerMayGet(shop)) {
                assertThat((path.startsWith("/ui") ? viewerPages.get(path) : viewer.get(path)).body())
                        .as(path)
                        .doesNotContain(PRIVATE, PostgresServer.PASSWORD, RedisServer.PASSWORD);
            }

            String search = "/notifications/count?pipelineId=" + id + "&textToSearch=";
            assertThat(total(shop.api(), search + URLEncoder.encode("the row id=" + PRIVATE, UTF_8)))
                    .isPositive();
            assertThat(total(viewer, search + PRIVATE)).isZero();
        }
    }

    @Test
    void aVerificationShowsAViewerCountsButNoKeys() {
        try (Scenario shop = Scenario.create().intoHashes()) {
            shop.sql("CREATE TABLE people (id text PRIMARY KEY); INSERT INTO people VALUES ('qz-private')");
            shop.replicate("public.people");
            shop.awaitHashesMatch("people");
            shop.redis().commands().del("public::people::qz-private");

            String id = shop.pipeline()
                    .command("verify")
                    .json()
                    .required("verificationId")
                    .asString();
            String report = shop.pipeline().path("/verifications/" + id);
            shop.await(() -> assertThat(viewer.get(report).body()).contains("\"DONE\"", "\"missing\":1"));

            assertQuotedToAManagerAlone(
                    shop.api().get(report).body(), viewer.get(report).body());
            assertThat(VIEWER.pages()
                            .get("/ui" + shop.pipeline().path("/verify"))
                            .ok()
                            .body())
                    .doesNotContain(PRIVATE);
        }
    }

    @Test
    void aRowCannotEndItsOwnMarkAndACutMessageStaysHidden() {
        String message = "The key " + RowData.mark("a" + RowData.CLOSE + PRIVATE) + " is taken.";

        assertThat(RowData.hide(message)).isEqualTo("The key <hidden> is taken.");
        assertThat(RowData.hide(message.substring(0, 14))).isEqualTo("The key <hidden>");
    }

    private static List<String> allThatAViewerMayGet(Scenario shop) throws IOException {
        String entityId =
                shop.pipeline().status("public.computed").required("entityId").asString();
        List<String> paths = RoutesIT.listed().entrySet().stream()
                .filter(route ->
                        route.getValue().contains("viewer") && !route.getValue().contains("anonymous"))
                .filter(route -> route.getKey().startsWith("GET "))
                .map(route -> route.getKey()
                        .substring("GET ".length())
                        .replace("{pipelineId}", shop.pipeline().id())
                        .replace("{agentId}", shop.sourceId())
                        .replaceAll("\\{entity(Id)?}", entityId))
                .filter(path -> !path.contains("{"))
                .toList();
        assertThat(paths).contains("/metrics", "/ui", shop.pipeline().path("/config"));
        return paths;
    }

    private static void assertQuotedToAManagerAlone(String forManager, String forViewer) {
        assertThat(forManager).contains(PRIVATE).doesNotContain(RowData.OPEN, RowData.CLOSE);
        assertThat(forViewer).containsPattern("(<|&lt;)hidden>").doesNotContain(PRIVATE, RowData.OPEN, RowData.CLOSE);
    }

    private static long total(ApiClient client, String path) {
        return client.get(path).ok().json().required("total").asLong();
    }
}
