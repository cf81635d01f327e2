package io.millrace.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.route.RetiredKeys;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Settings;
import io.millrace.store.OpenStore;
import io.millrace.store.PipelineStore;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PipelineEditorTest {
    @ParameterizedTest
    @EnumSource
    void anEditThatAnotherOvertookIsMadeAgainOnTopOfIt(OpenStore.Kind kind, @TempDir Path folder) {
        try (OpenStore database = OpenStore.of(kind, folder)) {
            PipelineStore other = database.pipelines();
            other.add(new Pipeline("p", "shop", "", List.of(), List.of(), Map.of()));
            PipelineEditor editor = new PipelineEditor(
                    database.pipelines(),
                    database.locks(),
                    id -> Optional.empty(),
                    new RetiredKeys(database.jdbc()),
                    (id, target) -> CompletableFuture.completedFuture(Set.of()));

            editor.edit("p", pipeline -> {
                if (pipeline.agents().isEmpty()) {
                    other.update("p", same -> with(same, "the other's"));
                }
                return with(pipeline, "ours");
            });

            assertThat(other.get("p").agents()).extracting(Agent::id).containsExactly("the other's", "ours");
        }
    }

    private static Pipeline with(Pipeline pipeline, String agentId) {
        Agent added = new Agent(agentId, AgentKind.REDIS, "", null, Settings.NONE);
        return pipeline.withAgents(
                Stream.concat(pipeline.agents().stream(), Stream.of(added)).toList());
    }
}
