package io.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Database;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.Patience;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ReadmeIT {
    @Test
    void theCurlCallsLeadFromLoginToWhatTheFirstScreenShows() throws IOException, InterruptedException {
        String readme = Files.readString(Path.of("README.md"));
        try (MillraceProcess millrace = MillraceProcess.startWithFlags(List.of());
                Database shop = PostgresServer.shared().createDatabase();
                RedisServer redis = RedisServer.start()) {
            shop.execute(
                    "CREATE TABLE customers (id int PRIMARY KEY, name text, city text)",
                    "INSERT INTO customers VALUES (1, 'Ada', 'London')");
            ProcessBuilder shell =
                    new ProcessBuilder("bash", "-eo", "pipefail", "-c", find(readme, "```bash\n(.*?)```"));
            shell.environment()
                    .putAll(Map.of(
                            "MILLRACE",
                            millrace.api().url(),
                            "PASSWORD",
                            MillraceProcess.PASSWORD,
                            "POSTGRES",
                            shop.connectionString(),
                            "REDIS",
                            "redis://" + redis.address() + "/0"));
            Process calls = shell.redirectErrorStream(true).start();
            String output = new String(calls.getInputStream().readAllBytes(), UTF_8);
            assertThat(calls.waitFor()).as(output).isZero();
            assertThat(output).contains("\"entityName\": \"public.customers\"");
            Patience.await().until(() -> redis.commands().xlen("public:customers") == 1);

            shop.execute(find(readme, "\n(UPDATE .*?);"));

            Patience.await().untilAsserted(() -> {
                List<Map<String, String>> entries = redis.database(0).entries("public:customers");
                assertThat(words(entries.get(entries.size() - 1))).isEqualTo(words(find(readme, "COUNT 1\n(.*?)```")));
                assertThat(words(redis.commands().hgetall("public::customers::1")))
                        .isEqualTo(words(find(readme, "HGETALL public::customers::1\n(.*?)\n")));
            });
        }
    }

    private static String find(String text, String pattern) {
        return Pattern.compile(pattern, Pattern.DOTALL)
                .matcher(text)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }

    private static String words(Map<String, String> fields) {
        StringBuilder text = new StringBuilder();
        fields.forEach(
                (name, value) -> text.append(name).append(' ').append(value).append(' '));
        return words(text.toString());
    }

    /** Without the times and the transaction id, which differ from run to run. */
    private static String words(String text) {
        return text.replaceAll("(_ms|_transaction) \\d+", "$1")
                .replaceAll("\\s+", " ")
                .strip();
    }
}
