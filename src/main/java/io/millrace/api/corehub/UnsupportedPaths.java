package io.millrace.api.corehub;

import io.millrace.change.Problem;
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
    @GetMapping("/unassigned-agents")
    List<AgentView> unassignedAgents() {
        return List.of();
    }

    @RequestMapping({"/users/**", "/api-tokens/**"})
    void users() {
        refuse("further users and personal tokens", "Log in as admin. For scraping, set MILLRACE_METRICS_TOKEN.");
    }

    @RequestMapping("/ext-module")
    void modules() {
        refuse("the handshake for modules", "Get a token from POST /authentication/login.");
    }

    @RequestMapping(PIPELINE + "/checkpoint")
    void checkpoint() {
        refuse("resetting a checkpoint", "Use POST /pipelines/{pipelineId}/commands/sync/redo.");
    }

    @PutMapping(PIPELINE + "/config")
    void importPipeline() {
        refuse("importing a whole pipeline", "Add its agents, send their credentials, then PUT .../config/entities.");
    }

    @PutMapping(PIPELINE + "/agents/{agentId}/config/entities")
    void entitiesOfAgent() {
        refuse("saving entities through an agent", "Use PUT /pipelines/{pipelineId}/config/entities.");
    }

    @RequestMapping(PIPELINE + "/config/entities/mapping-functions/**")
    void functions() {
        refuse("mapping functions", "Use 'computed', with your own functions in a plug-in: see docs/expressions.md.");
    }

    @PutMapping(PIPELINE + "/config/groups")
    void saveGroup() {
        groups();
    }

    @RequestMapping({
        PIPELINE + "/config/groups/{groupId}/**",
        PIPELINE + "/commands/sync/{command:start|stop|redo|one-time-snapshot}-group"
    })
    void groups() {
        refuse(
                "groups",
                "Send the plain command with entity=<id or name> once for each entity, or without it for all.");
    }

    @RequestMapping(PIPELINE + "/commands/maintenance/{step:enter|exit}")
    void maintenance() {
        refuse("maintenance mode", "Use commands/sync/stop, and afterwards commands/sync/start: nothing is lost.");
    }

    @RequestMapping(PIPELINE + "/snapshot-status")
    void snapshotStatus() {
        refuse("this status", "Read 'snapshot' in GET /pipelines/{pipelineId}/entities-status.");
    }

    @RequestMapping({PIPELINE + "/metrics", "/metrics/{pipelineId}/**"})
    void metricsAsJson() {
        refuse("metrics as JSON", "Use GET /metrics, whose labels name the pipeline and the entity.");
    }

    private static void refuse(String feature, String alternative) {
        throw new Problem(Problem.Code.NOT_SUPPORTED, "Millrace does not support " + feature + ".", alternative)
                .exception();
    }
}
