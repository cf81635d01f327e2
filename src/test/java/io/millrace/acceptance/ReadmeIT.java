package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresDatabase;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.ScratchFolder;
import io.millrace.fixture.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ReadmeIT {
    @Test
    void thePipelineFileAloneLeadsToWhatTheFirstScreenShows() throws IOException {
        String readme = Files.readString(Path.of("README.md"));
        Map<String, String> variables = new HashMap<>();
        for (String assignment : find(readme, "\n([^\n]*PIPELINE_FILES[^\n]*) java -jar target/millrace.jar")
                .split(" ", -1)) {
            variables.put(assignment.split("=", 2)[0], assignment.split("=", 2)[1]);
        }
        Path file = ScratchFolder.folder("readme").resolve(variables.get("MILLRACE_PIPELINE_FILES"));
        variables.replace("MILLRACE_PIPELINE_FILES", file.toString());
        variables.replace("SHOP_PASSWORD", PostgresServer.PASSWORD);
        try (PostgresDatabase shop = PostgresServer.shared().createDatabase();
                RedisServer redis = RedisServer.start()) {
            shop.execute(
                    "CREATE TABLE customers (id int PRIMARY KEY, name text, city text)",
                    "INSERT INTO customers VALUES (1, 'Ada', 'London')");
            String document = find(readme, "```yaml\n(.*?)```")
                    .replace(
                            "user@localhost:5432/shop",
                            PostgresServer.USER + "@" + shop.server().address() + "/" + shop.name())
                    .replace("localhost:6379", redis.address().toString());
            assertThat(document).as("no server but the test's own").doesNotContain("localhost");
            Files.writeString(file, document);
            try (MillraceProcess millrace = MillraceProcess.startWithFlags(List.of(), variables)) {
                Waits.await().until(() -> redis.commands().xlen("public:customers") == 1);

                shop.execute(find(readme, "\n(UPDATE .*?);"));

                Waits.await().untilAsserted(() -> {
                    List<Map<String, String>> entries = redis.database(0).entries("public:customers");
                    assertThat(words(entries.get(entries.size() - 1)))
                            .isEqualTo(words(find(readme, "COUNT 1\n(.*?)```")));
                    assertThat(words(redis.commands().hgetall("public::customers::1")))
                            .isEqualTo(words(find(readme, "HGETALL public::customers::1\n(.*?)\n")));
                });
                assertThat(millrace.api().get("/actuator/health").status()).isEqualTo(200);
            }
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
