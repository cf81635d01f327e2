package io.millrace.api;

import static io.millrace.api.Answers.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Base64;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class StartAndLoginIT {
    private static final String LOGIN = "/authentication/login";

    @Test
    void aPrintedPasswordWorksUntilItIsChangedOrReset() throws IOException {
        try (MillraceProcess millrace = MillraceProcess.start(Map.of("MILLRACE_ADMIN_PASSWORD", ""))) {
            assertThat(permissions(millrace.dataFolder())).isEqualTo("rwx------");
            assertThat(permissions(millrace.dataFolder().resolve("storage.key")))
                    .isEqualTo("rw-------");
            String first = printedPassword(millrace);
            ApiClient admin = millrace.anonymous().login("admin", first);
            PipelineClient pipeline = PipelineClient.create(() -> admin, "kept");
            JsonNode claims = ApiClient.JSON.readTree(
                    Base64.getUrlDecoder().decode(admin.token().split("\\.", -1)[1]));
            assertThat(claims.required("exp").asLong() - claims.required("iat").asLong())
                    .isEqualTo(72 * 3600);

            millrace.kill();
            millrace.restart();
            assertThat(millrace.log()).doesNotContain("password").hasLineCount(1);
            assertThat(admin.get(pipeline.path("")).ok().body()).contains("kept");

            assertRefused(changePassword(admin, "a guess", "chosen-by-me"), 400, "oldPassword");
            assertRefused(changePassword(admin, first, "short"), 400, "newPassword");
            assertRefused(changePassword(admin, first, "x".repeat(73)), 400, "72 bytes");
            assertThat(changePassword(admin, first, "chosen-by-me").ok().body()).isEqualTo("Password changed");
            assertRefused(admin.get("/auth/me"), 401, "token");
            ApiClient again = admin.login("admin", "chosen-by-me");
            assertThat(again.get("/auth/me").ok().body()).contains("admin", "SUPER_ADMIN");

            millrace.addArgument("--reset-admin-password");
            millrace.restart();
            assertRefused(again.get("/auth/me"), 401);
            again.login("admin", printedPassword(millrace))
                    .get(pipeline.path(""))
                    .ok();
        }
    }

    @Test
    void aStartThatCannotGoOnSaysWhyWithoutAStackTrace() {
        try (MillraceProcess millrace = MillraceProcess.start(Map.of("MILLRACE_STORAGE_KEY", "the first key"))) {
            assertThatThrownBy(() -> MillraceProcess.start(
                            Map.of("MILLRACE_DATA_DIR", millrace.dataFolder().toString())))
                    .hasMessageContaining("Another Millrace process is using the data folder")
                    .hasMessageNotContaining("\tat ");

            millrace.setVariable("MILLRACE_STORAGE_KEY", "the second key");
            assertThatThrownBy(millrace::restart).hasMessageContaining("MILLRACE_STORAGE_KEY is not the key");
            assertThat(millrace.log()).doesNotContain("\tat ", "the second key", "Exception");
        }
    }

    @Test
    void theMetricsTokenOpensMetricsAloneAndWrongPasswordsAreSlowed() {
        try (MillraceProcess millrace = MillraceProcess.start(Map.of("MILLRACE_METRICS_TOKEN", "scrape!me"))) {
            ApiClient scraper = new ApiClient(millrace.api().url(), "scrape!me");
            assertThat(scraper.get("/metrics").ok().body()).contains("jvm_memory_used_bytes");
            assertThat(scraper.get("/actuator/prometheus").ok().body()).contains("jvm_memory_used_bytes");
            assertRefused(scraper.get("/pipelines"), 403);
            assertThat(scraper.get("/actuator/health").ok().body()).doesNotContain("components");

            for (int attempt = 0; attempt < 5; attempt++) {
                assertRefused(scraper.post(LOGIN, Map.of("username", "admin", "password", "admin")), 401, "wrong");
            }
            Response slowed = scraper.post(LOGIN, Map.of("username", "admin", "password", MillraceProcess.PASSWORD));
            assertRefused(slowed, 429, "Wait");
            assertThat(slowed.headers().firstValue("Retry-After")).isPresent();
            millrace.api().get("/pipelines").ok();
        }
    }

    private static Response changePassword(ApiClient client, String from, String to) {
        return client.post("/authentication/reset-password", Map.of("oldPassword", from, "newPassword", to));
    }

    private static String printedPassword(MillraceProcess millrace) {
        Matcher line = Pattern.compile("with this password: (\\S+)").matcher(millrace.log());
        assertThat(line.find()).as(millrace.log()).isTrue();
        return line.group(1);
    }

    private static String permissions(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }
}
