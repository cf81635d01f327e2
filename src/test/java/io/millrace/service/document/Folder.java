package io.millrace.service.document;

import static io.millrace.fixture.Waits.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.ProjectedVolume;
import io.millrace.fixture.ScratchFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import tools.jackson.databind.JsonNode;

/** A folder of pipeline files. */
record Folder(Path path) {
    static Folder create() {
        return new Folder(ScratchFolder.folder("pipelines"));
    }

    Map<String, String> variables(boolean prune) {
        return Map.of(
                "MILLRACE_PIPELINE_FILES",
                path.toString(),
                "MILLRACE_PIPELINE_POLL",
                "100ms",
                "MILLRACE_PIPELINE_PRUNE",
                String.valueOf(prune),
                "MILLRACE_TAKEOVER_TIME",
                "5s",
                "SHOP_PASSWORD",
                PostgresServer.PASSWORD);
    }

    void write(String file, String text) throws IOException {
        Files.writeString(path.resolve(file), text);
    }

    void delete(String file) throws IOException {
        Files.delete(path.resolve(file));
    }

    void mount(Map<String, String> files) throws IOException {
        ProjectedVolume.swap(path, files);
    }

    /** Returns the file's status. */
    static JsonNode awaitState(MillraceProcess millrace, String file, String state, String... words) {
        AtomicReference<JsonNode> found = new AtomicReference<>();
        await().untilAsserted(() -> assertThat(
                        millrace.api().get("/pipeline-files").ok().json())
                .anySatisfy(status -> {
                    assertThat(status.required("file").asString()).endsWith("/" + file);
                    assertThat(status.toString()).contains("\"" + state + "\"");
                    Arrays.stream(words)
                            .forEach(word -> assertThat(status.toString()).contains(word));
                    found.set(status);
                }));
        return found.get();
    }

    static PipelineClient awaitApplied(MillraceProcess millrace, String file) {
        return new PipelineClient(
                millrace::api,
                awaitState(millrace, file, "APPLIED").required("pipelineId").asString());
    }

    /** Waits for more rounds than pruning takes, each of which is seen to report a new mistake in another file. */
    void awaitRounds(MillraceProcess millrace) throws IOException {
        for (int round = 0; round < 5; round++) {
            String field = "round" + System.nanoTime();
            write("clock.yaml", "name: clock\n" + field + ": 1\n");
            awaitState(millrace, "clock.yaml", "FAILED", field);
        }
        delete("clock.yaml");
    }
}
