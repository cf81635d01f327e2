package io.millrace.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.RedisDatabase;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.TestUser;
import io.millrace.fixture.Waits;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.util.FileSystemUtils;

class NewSourceIT {
    private static final String FOLDER = "io/millrace/source/series";

    @Test
    void oneFolderGivesEveryEdgeANewSource(@TempDir Path classes) throws IOException {
        FileSystemUtils.copyRecursively(Path.of("target/test-classes", FOLDER), classes.resolve(FOLDER));
        try (MillraceProcess millrace =
                        MillraceProcess.startWithClasses(classes, Map.of("SPRING_PROFILES_ACTIVE", "series"));
                RedisDatabase redis = RedisServer.shared().createDatabase()) {
            assertThat(TestUser.admin(millrace).pages().get("/ui/setup").body())
                    .containsSubsequence(
                            "MySQL", "series://user:password@host:4711/database", "Number series", "MariaDB")
                    .contains("The last number");

            ApiClient api = millrace.api();
            String id = api.post(
                            "/pipelines/apply", """
                    name: counting
                    source: series://127.0.0.1/math?upto=3
                    targets: redis://%s/%d
                    entities: [numbers]
                    """.formatted(redis.server().address(), redis.index()))
                    .ok()
                    .json()
                    .required("pipelineId")
                    .asString();
            PipelineClient pipeline = new PipelineClient(millrace::api, id);
            pipeline.start();
            Waits.await()
                    .untilAsserted(() -> assertThat(redis.commands().keys("math:*"))
                            .containsExactlyInAnyOrder("math::numbers::1", "math::numbers::2", "math::numbers::3"));

            millrace.restart();
            assertThat(millrace.api().get(pipeline.path("/agents")).ok().body())
                    .contains("\"agentTag\":\"series\"", "\"port\":4711", "\"last\":3");
            assertThat(millrace.api().get(pipeline.path("/export")).ok().body()).contains("type: series", "last: 3");
            assertThat(pipeline.trySave("{\"table\":\"numbers\",\"embed\":[{\"as\":\"same\",\"table\":\"numbers\"}]}")
                            .body())
                    .contains("cannot embed");
        }
    }
}
