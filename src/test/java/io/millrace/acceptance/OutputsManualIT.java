package io.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisCluster;
import io.millrace.fixture.RedisContents;
import io.millrace.fixture.Scenario;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the examples of the manual's page, as they stand there. */
@Tag("smoke")
class OutputsManualIT {

    private static final Pattern SQL = Pattern.compile("```sql\n(.*?)```", Pattern.DOTALL);
    private static final Pattern EXAMPLE = Pattern.compile("```json\n([^`]*)```\n```text\n([^`]*)```");
    private static final String PAGE = contentOf(Path.of("docs/outputs.md").toFile(), UTF_8);

    static Stream<Arguments> examples() {
        assertThat(EXAMPLE.matcher(PAGE).results().count())
                .isEqualTo(PAGE.lines().filter("```json"::equals).count());
        return EXAMPLE.matcher(PAGE).results().map(example -> Arguments.of(example.group(1), example.group(2)));
    }

    @ParameterizedTest(name = "example {index}")
    @MethodSource("examples")
    void anExampleWritesWhatThePageShows(String entity, String contents) {
        try (Scenario shop = Scenario.create().intoHashes()) {
            run(shop, entity);
            shop.await(() -> assertThat(RedisContents.of(shop.redis()))
                    .isEqualTo(contents.lines().toList()));
        }
    }

    @Test
    void theSeaTunnelExamplesAlsoRunOnACluster() {
        List<MatchResult> examples = EXAMPLE.matcher(PAGE.substring(PAGE.indexOf("## Coming from Apache SeaTunnel")))
                .results()
                .toList();
        String[] entities = examples.stream()
                .map(example ->
                        example.group(1).replace("{\"table\"", "{\"name\": \"at" + example.start() + "\", \"table\""))
                .toArray(String[]::new);
        try (Scenario shop = Scenario.on(
                        MillraceProcess.shared(), PostgresServer.shared().createDatabase(), RedisCluster.start())
                .intoHashes()) {
            run(shop, entities);
            shop.await(() -> assertThat(RedisContents.of(shop.redis()))
                    .isNotEmpty()
                    .isEqualTo(examples.stream()
                            .flatMap(example -> example.group(2).lines())
                            .sorted()
                            .toList()));
        }
    }

    private static void run(Scenario shop, String... entities) {
        shop.sql(SQL.matcher(PAGE).results().findFirst().orElseThrow().group(1));
        shop.api()
                .put(shop.pipeline().path(""), "{\"variables\": {\"app\": \"shop\"}}")
                .ok();
        shop.replicate(entities);
    }
}
