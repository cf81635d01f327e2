package io.millrace.service.document;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.service.orchestration.OrchestrationSpec;
import io.millrace.service.spec.EntitySpec;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One whole pipeline. The reader, the writer and the JSON Schema all follow from these records. */
record PipelineDocument(
        @Schema(description = "The version of this format: 1") @Nullable
        Long formatVersion,

        @Schema(description = "What the pipeline is known by", requiredMode = Schema.RequiredMode.REQUIRED)
        @JsonSetter(nulls = Nulls.FAIL)
        String name,

        String description,

        @Schema(description = "Whether the entities run; new ones start unless it is false") @Nullable
        Boolean run,

        @Schema(description = "What ${name} stands for in outputs")
        Map<String, String> variables,

        @Nullable AgentEntry source,
        List<AgentEntry> targets,

        @Schema(
                description = "All that the pipeline has: others are removed",
                requiredMode = Schema.RequiredMode.REQUIRED)
        @JsonSetter(nulls = Nulls.FAIL)
        List<EntitySpec> entities,

        @JsonUnwrapped OrchestrationSpec orchestration) {

    static final long FORMAT_VERSION = 1;

    /** Returns whether the entity is to run, or null if neither the document nor the entity says. */
    @Nullable
    Boolean runs(EntitySpec entry) {
        return (entry.run() == null || Boolean.FALSE.equals(run)) ? run : entry.run();
    }

    PipelineDocument withEntities(@Nullable Boolean nextRun, List<EntitySpec> next) {
        return new PipelineDocument(
                formatVersion, name, description, nextRun, variables, source, targets, next, orchestration);
    }
}
