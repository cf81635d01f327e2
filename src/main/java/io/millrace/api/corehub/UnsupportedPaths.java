package io.millrace.api.corehub;

import io.millrace.model.problem.Problem;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.swagger.v3.oas.annotations.Hidden;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Core Hub's paths that have no counterpart. Each answers 501 with what to do instead. */
@Hidden
@RestController
class UnsupportedPaths {
    private static final String PIPELINE = "/pipelines/{pipelineId}";

    /** Every agent is in a pipeline from the start. Clients that find none here go on to add one. */
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/unassigned-agents")
    List<AgentView> unassignedAgents() {
        return List.of();
    }

    @RequiresPermission(Permission.VIEW)
    @RequestMapping("/ext-module")
    void modules() {
        refuse("the handshake for modules", "Get a token from POST /authentication/login.");
    }

    @RequiresPermission(Permission.VIEW)
    @RequestMapping(PIPELINE + "/checkpoint")
    void checkpoint() {
        refuse("resetting a checkpoint", "Use POST /pipelines/{pipelineId}/commands/sync/redo.");
    }

    @RequiresPermission(Permission.VIEW)
    @PutMapping(PIPELINE + "/config")
    void importPipeline() {
        refuse(
                "importing Core Hub's configuration",
                "Send a pipeline document to POST /pipelines/apply; GET /pipelines/{pipelineId}/export gives one.");
    }

    @RequiresPermission(Permission.VIEW)
    @PutMapping(PIPELINE + "/agents/{agentId}/config/entities")
    void entitiesOfAgent() {
        refuse("saving entities through an agent", "Use PUT /pipelines/{pipelineId}/config/entities.");
    }

    @RequiresPermission(Permission.VIEW)
    @RequestMapping(PIPELINE + "/config/entities/mapping-functions/**")
    void functions() {
        refuse("mapping functions", "Use 'computed', with your own functions in a plug-in: see docs/expressions.md.");
    }

    @RequiresPermission(Permission.VIEW)
    @RequestMapping(PIPELINE + "/snapshot-status")
    void snapshotStatus() {
        refuse("this status", "Read 'snapshot' in GET /pipelines/{pipelineId}/entities-status.");
    }

    @RequiresPermission(Permission.VIEW)
    @RequestMapping({PIPELINE + "/metrics", "/metrics/{pipelineId}/**"})
    void metricsAsJson() {
        refuse("metrics as JSON", "Use GET /metrics, whose labels name the pipeline and the entity.");
    }

    private static void refuse(String feature, String alternative) {
        throw new Problem(Problem.Code.NOT_SUPPORTED, "Millrace does not support " + feature + ".", alternative)
                .exception();
    }
}
