package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.AgentService;
import io.millrace.service.AgentService.CertificateUse;
import io.millrace.service.PipelineService;
import io.swagger.v3.oas.annotations.Hidden;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.Parameter;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Agents")
@RestController
@RequestMapping("/pipelines/{pipelineId}/agents")
class AgentController {
    private final PipelineService pipelines;
    private final AgentService agents;

    AgentController(PipelineService pipelines, AgentService agents) {
        this.pipelines = pipelines;
        this.agents = agents;
    }

    @Operation(summary = "Add a source or a target")
    @RequiresPermission(Permission.MANAGE)
    @PostMapping
    AgentId addAgent(
            @RequestBody @Nullable AgentRequest body,
            @PathVariable String pipelineId,
            @Parameter(hidden = true) @RequestParam(defaultValue = "") String agentInternalName,
            @Parameter(hidden = true) @RequestParam(defaultValue = "") String agentType,
            @Parameter(hidden = true) @RequestParam(defaultValue = "") String agentUserTag) {
        return body == null
                ? addAgentByQuery(pipelineId, agentInternalName, agentType, agentUserTag)
                : addAgentByQuery(pipelineId, body.agentInternalName(), body.agentType(), body.agentUserTag());
    }

    @Operation(summary = "Add a source or a target, as Core Hub's clients do")
    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/add")
    AgentId addAgentByQuery(
            @PathVariable String pipelineId,
            @Parameter(example = "redis") @RequestParam String agentInternalName,
            @RequestParam(defaultValue = "") String agentType,
            @RequestParam(defaultValue = "") String agentUserTag) {
        AgentKind kind = kind(agentInternalName);
        checkType(agentType, kind);
        return new AgentId(agents.add(pipelineId, kind, agentUserTag).id());
    }

    /** Core Hub's clients attach an agent after adding it. In Millrace, adding an agent has already attached it. */
    @Hidden
    @RequiresPermission(Permission.MANAGE)
    @PutMapping("/{agentId}")
    Map<String, String> attachAgent(
            @PathVariable String pipelineId,
            @PathVariable String agentId,
            @RequestParam(defaultValue = "") String agentType) {
        Pipeline pipeline = pipelines.get(pipelineId);
        if (agents.exists(agentId) && pipeline.agents().stream().map(Agent::id).noneMatch(agentId::equals)) {
            throw Refusal.conflict(
                    "The agent " + agentId + " belongs to another pipeline.", "Add a new agent to this one.");
        }
        checkType(agentType, pipeline.agent(agentId).kind());
        return Map.of();
    }

    @Operation(summary = "List a pipeline's agents")
    @RequiresPermission(Permission.VIEW)
    @GetMapping
    List<AgentView> listAgents(@PathVariable String pipelineId) {
        return pipelines.get(pipelineId).agents().stream().map(AgentView::of).toList();
    }

    @Operation(summary = "Show an agent; its secrets read <hidden>")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/{agentId}")
    AgentView showAgent(@PathVariable String pipelineId, @PathVariable String agentId) {
        return AgentView.of(pipelines.get(pipelineId).agent(agentId));
    }

    @Operation(summary = "Remove an agent; a target takes with it the entities that have no other")
    @RequiresPermission(Permission.MANAGE)
    @DeleteMapping("/{agentId}")
    Map<String, String> removeAgent(@PathVariable String pipelineId, @PathVariable String agentId) {
        agents.remove(pipelineId, agentId);
        return Map.of();
    }

    @Operation(summary = "Test an agent's credentials, then save them")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @RequiresPermission(Permission.MANAGE)
    @PutMapping("/{agentId}/config/credentials")
    ResponseEntity<String> saveCredentials(
            @RequestBody CredentialsRequest request,
            @PathVariable String pipelineId,
            @PathVariable String agentId,
            @RequestParam(defaultValue = "true") boolean validate) {
        AgentKind kind = pipelines.get(pipelineId).agent(agentId).kind();
        HostCredentials credentials = request.hostCredentials();
        if (credentials == null) {
            throw Refusal.invalid(
                    "'hostCredentials' is missing.",
                    "Send {\"hostCredentials\": {\"host\": ...}} or {\"hostCredentials\": {\"connectionString\": ...}}.");
        }
        agents.saveCredentials(
                pipelineId, agentId, credentials.toDraft(kind, request.customHostCredentials()), validate);
        return CoreHubFormat.text(HttpStatus.ACCEPTED, "Credentials sent to agents");
    }

    @Operation(summary = "Change an agent's settings; null puts one back to its default")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @RequiresPermission(Permission.MANAGE)
    @PutMapping("/{agentId}/config/specific")
    ResponseEntity<String> saveSettings(
            @RequestBody SettingsRequest request, @PathVariable String pipelineId, @PathVariable String agentId) {
        AgentKind kind = pipelines.get(pipelineId).agent(agentId).kind();
        Map<String, @Nullable Object> configuration = request.configuration();
        if (configuration == null) {
            throw Refusal.invalid("'configuration' is missing.", "Send {\"configuration\": {\"<setting>\": ...}}.");
        }
        CoreHubSettings settings = CoreHubSettings.translate(configuration, List.of(kind));
        agents.saveSettings(pipelineId, agentId, settings.given(), settings.reset());
        return CoreHubFormat.text(HttpStatus.ACCEPTED, "Specific configuration sent to agents");
    }

    @Operation(summary = "Upload certificates to trust (cert-store) or a client's key (key-store): PEM, PKCS12 or JKS")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @RequiresPermission(Permission.MANAGE)
    @PutMapping("/{agentId}/config/certificate/{type}")
    ResponseEntity<String> uploadCertificate(
            @RequestBody(
                            content =
                                    @Content(
                                            mediaType = "application/octet-stream",
                                            schema = @Schema(type = "string", format = "binary")))
                    byte[] file,
            @PathVariable String pipelineId,
            @PathVariable String agentId,
            @Parameter(example = "cert-store") @PathVariable String type,
            @RequestParam(defaultValue = "true") boolean validate) {
        CertificateUse use = switch (type) {
            case "cert-store", "trust-store" -> CertificateUse.TRUST;
            case "key-store" -> CertificateUse.IDENTITY;
            default ->
                throw Refusal.invalid(
                        "There is no certificate type " + Refusal.quote(type) + ".",
                        "Use cert-store for the certificates to trust, or key-store for the client's key.");
        };
        agents.uploadCertificate(pipelineId, agentId, use, file, validate);
        return CoreHubFormat.text(HttpStatus.ACCEPTED, "Certificate sent to agents");
    }

    private static AgentKind kind(String name) {
        return AgentKind.all().stream()
                .filter(kind -> kind.tag().equalsIgnoreCase(name) || kind.tag().equalsIgnoreCase(name + "-cdc"))
                .findFirst()
                .orElseThrow(() -> Refusal.invalid(
                        name.isEmpty()
                                ? "'agentInternalName' is missing."
                                : "Millrace has no agent " + Refusal.quote(name) + ".",
                        "Set 'agentInternalName' to one of: "
                                + String.join(
                                        ", ",
                                        AgentKind.all().stream()
                                                .map(AgentKind::tag)
                                                .toList())
                                + "."));
    }

    private static void checkType(String agentType, AgentKind kind) {
        String type = AgentView.typeOf(kind);
        if (!agentType.isEmpty() && !agentType.equalsIgnoreCase(type)) {
            throw Refusal.invalid(
                    "'agentType' is " + Refusal.quote(agentType) + ", but " + kind.tag() + " is a " + type + ".",
                    "Set it to " + type + ", or leave it out.");
        }
    }

    record AgentRequest(@JsonAlias("agentTag") String agentInternalName, String agentType, String agentUserTag) {}

    record AgentId(String agentId) {}

    record CredentialsRequest(
            @Nullable HostCredentials hostCredentials,
            @JsonAlias("hostCredentialsCustomProperties") Map<String, @Nullable Object> customHostCredentials) {}

    record SettingsRequest(
            @JsonSetter(nulls = Nulls.SET) @Nullable Map<String, @Nullable Object> configuration) {}
}
