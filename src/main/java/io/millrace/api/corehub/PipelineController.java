package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.security.Audited;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.PipelineService;
import io.millrace.service.StatusService;
import io.millrace.service.orchestration.GroupService;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Pipelines")
@RestController
@RequestMapping("/pipelines")
class PipelineController {
    private final PipelineService pipelines;
    private final GroupService groups;
    private final StatusService statuses;
    private final PipelineFiles files;

    PipelineController(PipelineService pipelines, GroupService groups, StatusService statuses, PipelineFiles files) {
        this.pipelines = pipelines;
        this.groups = groups;
        this.statuses = statuses;
        this.files = files;
    }

    @Operation(summary = "Create a pipeline")
    @RequiresPermission(Permission.MANAGE)
    @PostMapping
    PipelineId createPipeline(@RequestBody PipelineRequest request) {
        return new PipelineId(pipelines
                .create(
                        Objects.requireNonNullElse(request.name(), ""),
                        Objects.requireNonNullElse(request.description(), ""),
                        Objects.requireNonNullElse(request.variables(), Map.of()))
                .id());
    }

    @Operation(summary = "List the pipelines")
    @RequiresPermission(Permission.VIEW)
    @GetMapping
    List<PipelineView> listPipelines() {
        return pipelines.all().stream().map(this::view).toList();
    }

    @Operation(summary = "Show a pipeline")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/{pipelineId}")
    PipelineView showPipeline(@PathVariable String pipelineId) {
        return view(pipelines.get(pipelineId));
    }

    @Operation(summary = "Change a pipeline's name, description or variables")
    @RequiresPermission(Permission.MANAGE)
    @Audited("Change pipeline")
    @PutMapping("/{pipelineId}")
    PipelineId describePipeline(@RequestBody PipelineRequest request, @PathVariable String pipelineId) {
        return new PipelineId(pipelines
                .describe(pipelineId, request.name(), request.description(), request.variables())
                .id());
    }

    @Operation(summary = "Delete a pipeline, with its slot and publication; its data stays in Redis")
    @RequiresPermission(Permission.MANAGE)
    @DeleteMapping("/{pipelineId}")
    Map<String, String> deletePipeline(@PathVariable String pipelineId) {
        pipelines.delete(pipelineId);
        return Map.of();
    }

    @Operation(summary = "Show a pipeline with its agents and entities")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/{pipelineId}/config")
    Configuration showConfiguration(@PathVariable String pipelineId) {
        Pipeline pipeline = pipelines.get(pipelineId);
        return new Configuration(
                pipeline.id(),
                pipeline.name(),
                pipeline.description(),
                pipeline.variables(),
                pipeline.agents().stream().map(AgentView::of).toList(),
                EntityView.allOf(pipeline, groups.of(pipelineId)));
    }

    private PipelineView view(Pipeline pipeline) {
        return new PipelineView(
                pipeline.id(),
                pipeline.name(),
                pipeline.description(),
                pipeline.variables(),
                pipeline.source().stream().map(AgentInfo::of).toList(),
                pipeline.targets().stream().map(AgentInfo::of).toList(),
                // An entity cannot exist without a source and a target that have credentials.
                !pipeline.entities().isEmpty(),
                statuses.isInMaintenance(pipeline),
                files.originOf(pipeline.id()).map(PipelineFiles.Origin::file).orElse(null));
    }

    record PipelineRequest(
            @JsonSetter(nulls = Nulls.SET) @Nullable String name,
            @JsonSetter(nulls = Nulls.SET) @Nullable String description,

            @Schema(description = "For the templates of outputs; replaces all that the pipeline has")
            @JsonSetter(nulls = Nulls.SET, contentNulls = Nulls.FAIL)
            @Nullable
            Map<String, String> variables) {}

    record PipelineId(String pipelineId) {}

    record PipelineView(
            String id,
            String name,
            String description,
            Map<String, String> variables,
            List<AgentInfo> sourceAgentsInfo,
            List<AgentInfo> targetAgentsInfo,
            boolean configurationCompleted,
            boolean isInMaintenanceMode,
            @Nullable String file) {}

    record AgentInfo(String agentId, String agentTag) {
        static AgentInfo of(Agent agent) {
            return new AgentInfo(agent.id(), agent.kind().tag());
        }
    }

    record Configuration(
            String pipelineId,
            String name,
            String description,
            Map<String, String> variables,
            List<AgentView> agents,
            List<EntityView> entities) {}
}
