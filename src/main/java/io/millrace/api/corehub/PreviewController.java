package io.millrace.api.corehub;

import io.millrace.model.problem.Refusal;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.PipelineService;
import io.millrace.service.inspect.Preview;
import io.millrace.service.inspect.PreviewService;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Shows what an unsaved entity would write to Redis. */
@Tag(name = "Entities")
@RestController
class PreviewController {
    private final PipelineService pipelines;
    private final PreviewService previews;

    PreviewController(PipelineService pipelines, PreviewService previews) {
        this.pipelines = pipelines;
        this.previews = previews;
    }

    @Operation(summary = "Show the commands that an unsaved entity would send for a few real rows, and write nothing")
    @RequiresPermission(Permission.READ_ROWS)
    @PostMapping("/pipelines/{pipelineId}/config/entities/preview")
    PreviewView previewEntity(@RequestBody PreviewRequest request, @PathVariable String pipelineId) {
        EntityRequest entity = request.entity();
        if (entity == null) {
            throw Refusal.invalid("'entity' is missing.", "Send {\"entity\": {\"table\": \"public.customers\"}}.");
        }
        Preview preview = previews.preview(
                pipelineId,
                entity.toDraft(pipelines.get(pipelineId)),
                Objects.requireNonNullElse(request.limit(), PreviewService.DEFAULT_ROWS));
        return new PreviewView(
                preview.entityName(),
                preview.targets().stream().map(TargetPreview::of).toList());
    }

    record PreviewRequest(
            @Nullable EntityRequest entity, @Nullable Integer limit) {}

    record PreviewView(String entityName, List<TargetPreview> targets) {}

    record TargetPreview(String agentId, String agentTag, int rowsRead, List<RowPreview> rows) {
        static TargetPreview of(Preview.OfTarget preview) {
            return new TargetPreview(
                    preview.target().id(),
                    preview.target().kind().tag(),
                    preview.rowsRead(),
                    preview.rows().stream()
                            .map(row -> new RowPreview(
                                    row.key(),
                                    row.outcome(),
                                    row.commands(),
                                    row.error().isEmpty() ? null : row.error()))
                            .toList());
        }
    }

    record RowPreview(
            Map<String, String> key,
            Preview.Outcome outcome,
            List<List<String>> commands,
            @Nullable String error) {}
}
