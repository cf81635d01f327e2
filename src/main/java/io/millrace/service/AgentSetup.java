package io.millrace.service;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.SettingsCheck;
import io.millrace.model.pipeline.Tls;
import io.millrace.model.problem.Finding;
import io.millrace.net.TlsContexts;
import io.millrace.service.credentials.CredentialsDraft;
import io.millrace.service.credentials.CredentialsRules;
import io.millrace.service.validation.EntityValidator;
import io.millrace.service.validation.ProbeConnections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;

/**
 * Adds or replaces a whole agent at once, with credentials, certificates and settings. The agent is tested before
 * anything is stored, so a failed attempt leaves nothing behind, and a running pipeline never sees half of a change.
 */
@Service
public final class AgentSetup {
    /** Stands in for the id of a pipeline or an agent that is only being tested. */
    private static final String TRIAL = "trial";

    private final PipelineService pipelines;
    private final AgentService agents;
    private final PipelineEditor editor;
    private final ProbeConnections connections;
    private final EntityValidator validator;

    AgentSetup(
            PipelineService pipelines,
            AgentService agents,
            PipelineEditor editor,
            ProbeConnections connections,
            EntityValidator validator) {
        this.pipelines = pipelines;
        this.agents = agents;
        this.editor = editor;
        this.connections = connections;
        this.validator = validator;
    }

    /**
     * @param credentials a certificate's upload, unless it is empty, replaces the stored one
     * @param settings all that are to be set
     */
    public record Draft(AgentKind kind, String userTag, CredentialsDraft credentials, Map<String, String> settings) {}

    /** Thrown when the login works, but the server or the account lacks something. */
    public static final class PreflightFailedException extends RuntimeException {
        private final transient List<Finding> findings;

        PreflightFailedException(List<Finding> findings) {
            this.findings = findings;
        }

        public List<Finding> findings() {
            return findings;
        }
    }

    /** Makes a pipeline that is named after the source's database, and returns its id. */
    public String begin(Draft source, boolean despiteFailures) {
        Agent tried = tryOut(TRIAL, source, despiteFailures);
        String pipelineId = pipelines
                .create(freeName(ProbeConnections.credentials(tried).database()), "", Map.of())
                .id();
        attach(pipelineId, tried);
        return pipelineId;
    }

    public void add(String pipelineId, Draft draft, boolean despiteFailures) {
        attach(pipelineId, tryOut(pipelines.get(pipelineId).id(), draft, despiteFailures));
    }

    /** @param mayCopy whether the user has agreed to the copies that the change brings about */
    public void replace(String pipelineId, String agentId, Draft draft, boolean mayCopy) {
        editor.edit(pipelineId, pipeline -> {
            Agent before = pipeline.agent(agentId);
            Agent after = build(agentId, before.kind(), draft, before.credentials());
            if (!Objects.equals(before.credentials(), after.credentials())) {
                connections.test(pipelineId, after);
            }
            if (!before.settings().equals(after.settings())) {
                validator.revalidate(pipeline, before, after);
            }
            return RecopyForecast.agreed(pipeline, pipeline.replacing(after), mayCopy);
        });
    }

    private Agent tryOut(String pipelineId, Draft draft, boolean despiteFailures) {
        Agent agent = build(TRIAL, draft.kind(), draft, null);
        connections.test(pipelineId, agent);
        Pipeline alone = new Pipeline(pipelineId, "", "", List.of(agent), List.of(), Map.of());
        List<Finding> findings = despiteFailures ? List.of() : connections.preflight(alone, agent);
        if (findings.stream().anyMatch(finding -> finding.outcome() == Finding.Outcome.FAILED)) {
            throw new PreflightFailedException(findings);
        }
        return agent;
    }

    private void attach(String pipelineId, Agent tried) {
        Agent added = agents.add(pipelineId, tried.kind(), tried.userTag());
        Agent whole = added.withCredentials(ProbeConnections.credentials(tried)).withSettings(tried.settings());
        editor.edit(pipelineId, pipeline -> pipeline.replacing(whole));
    }

    private String freeName(String wanted) {
        Set<String> taken = pipelines.all().stream().map(Pipeline::name).collect(Collectors.toSet());
        String name = wanted;
        for (int number = 2; taken.contains(name); number++) {
            name = wanted + "-" + number;
        }
        return name;
    }

    private static Agent build(String id, AgentKind kind, Draft draft, @Nullable Credentials stored) {
        Credentials credentials = CredentialsRules.resolve(draft.credentials(), kind, stored);
        Tls given = draft.credentials().tls();
        Tls resolved = credentials.tls();
        Tls tls = new Tls(
                resolved.enabled(),
                resolved.trustAnyCertificate(),
                withUpload(resolved.trust(), given.trust()),
                withUpload(resolved.identity(), given.identity()));
        if (tls.enabled()) {
            // Reading the files first reports an unreadable one as such, and not as a failed handshake.
            TlsContexts.managers(tls);
        }
        return new Agent(
                id,
                kind,
                draft.userTag().isEmpty() ? "" : Names.checked("label", draft.userTag()),
                credentials.withTls(tls),
                SettingsCheck.checked(kind, Setting.Place.AGENT, draft.settings()));
    }

    private static Tls.@Nullable Material withUpload(Tls.@Nullable Material resolved, Tls.@Nullable Material given) {
        return resolved == null || given == null || given.upload().isEmpty()
                ? resolved
                : new Tls.Material("", given.upload(), resolved.password());
    }
}
