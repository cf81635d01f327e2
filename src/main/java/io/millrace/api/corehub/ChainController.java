package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonFormat;
import io.millrace.security.AuditNote;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.PipelineService;
import io.millrace.service.orchestration.Chain;
import io.millrace.service.orchestration.ChainService;
import io.millrace.service.orchestration.OrchestrationService;
import io.millrace.service.spec.InputFields;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Orchestration")
@RestController
@RequestMapping("/pipelines/{pipelineId}/config/chains")
class ChainController {
    private final PipelineService pipelines;
    private final OrchestrationService orchestration;
    private final ChainService chains;

    ChainController(PipelineService pipelines, OrchestrationService orchestration, ChainService chains) {
        this.pipelines = pipelines;
        this.orchestration = orchestration;
        this.chains = chains;
    }

    @Operation(summary = "List which entities start after which")
    @RequiresPermission(Permission.VIEW)
    @GetMapping
    List<Chain> listChains(@PathVariable String pipelineId) {
        return orchestration.read(pipelines.get(pipelineId)).chains();
    }

    @Operation(summary = "Have an entity start only once the snapshots of others are done")
    @RequiresPermission(Permission.MANAGE)
    @PutMapping
    Map<String, String> saveChain(@RequestBody ChainRequest request, @PathVariable String pipelineId) {
        InputFields.refuseUnknown(request.others().keySet(), "A chain", InputFields.namesOf(ChainRequest.class));
        AuditNote.about(request.entity() + " after " + String.join(", ", request.after()));
        chains.save(pipelineId, new Chain(request.entity(), request.after()));
        return Map.of();
    }

    @Operation(summary = "Remove an entity's chain; if it was waiting, it starts")
    @RequiresPermission(Permission.MANAGE)
    @DeleteMapping("/{entity}")
    Map<String, String> deleteChain(@PathVariable String pipelineId, @PathVariable String entity) {
        chains.delete(pipelineId, entity);
        return Map.of();
    }

    record ChainRequest(
            String entity,

            @JsonFormat(with = JsonFormat.Feature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
            List<String> after,

            @JsonAnySetter @Schema(hidden = true) Map<String, @Nullable Object> others) {}
}
