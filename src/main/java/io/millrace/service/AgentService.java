package io.millrace.service;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.SettingsCheck;
import io.millrace.model.pipeline.Tls;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.net.TlsContexts;
import io.millrace.service.credentials.CredentialsDraft;
import io.millrace.service.credentials.CredentialsRejectedException;
import io.millrace.service.credentials.CredentialsRules;
import io.millrace.service.validation.EntityValidator;
import io.millrace.service.validation.ProbeConnections;
import io.millrace.store.PipelineStore;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.stereotype.Service;

/** Adds, changes and removes a pipeline's source and targets, one step at a time as the REST API does. */
@Service
public final class AgentService {
    public static final int MAX_AGENTS = 33;
    public static final int LARGEST_CERTIFICATE_FILE = 1 << 20;

    private final PipelineStore store;
    private final PipelineEditor editor;
    private final ProbeConnections connections;
    private final EntityValidator validator;

    AgentService(PipelineStore store, PipelineEditor editor, ProbeConnections connections, EntityValidator validator) {
        this.store = store;
        this.editor = editor;
        this.connections = connections;
        this.validator = validator;
    }

    /** Returns the settings that an agent of this kind takes at that place. */
    public static List<Setting<?>> catalogue(AgentKind kind, Setting.Place place) {
        return SettingsCheck.known(place, Set.of(kind));
    }

    /** @param userTag may be empty */
    public Agent add(String pipelineId, AgentKind kind, String userTag) {
        Agent agent = new Agent(
                Names.newId(this::exists),
                kind,
                userTag.isEmpty() ? "" : Names.checked("agentUserTag", userTag),
                null,
                Settings.NONE);
        editor.edit(pipelineId, pipeline -> {
            if (kind.isSource() && pipeline.source().isPresent()) {
                throw Refusal.conflict(
                        "The pipeline already has a source, the agent "
                                + pipeline.source().get().id() + ".",
                        "Change that agent's credentials, or make another pipeline for another database.");
            }
            if (pipeline.agents().size() >= MAX_AGENTS) {
                throw Refusal.conflict(
                        "The pipeline already has " + MAX_AGENTS + " agents, which is the limit.",
                        "Remove one, or make another pipeline.");
            }
            return pipeline.withAgents(
                    Stream.concat(pipeline.agents().stream(), Stream.of(agent)).toList());
        });
        return agent;
    }

    /** Returns whether any pipeline has an agent with that id. */
    public boolean exists(String agentId) {
        return store.all().stream()
                .flatMap(pipeline -> pipeline.agents().stream())
                .anyMatch(agent -> agent.id().equals(agentId));
    }

    /** Removes an agent. Removing a target also removes its routes, and the entities that have no other route. */
    public void remove(String pipelineId, String agentId) {
        editor.edit(pipelineId, pipeline -> {
            Agent agent = pipeline.agent(agentId);
            if (agent.kind().isSource() && !pipeline.entities().isEmpty()) {
                throw Refusal.conflict(
                        "The pipeline's entities read from this source.",
                        "Delete them first. To move the source to another server, send new credentials instead.");
            }
            return pipeline.withAgents(pipeline.agents().stream()
                            .filter(other -> !other.equals(agent))
                            .toList())
                    .withEntities(pipeline.entities().stream()
                            .map(entity -> entity.withRoutes(entity.routes().stream()
                                    .filter(route -> !route.targetId().equals(agentId))
                                    .toList()))
                            .filter(entity -> !entity.routes().isEmpty())
                            .toList());
        });
    }

    /** @param test whether to log in with them first; that waits until each file that they name has been uploaded */
    public void saveCredentials(String pipelineId, String agentId, CredentialsDraft draft, boolean test) {
        editor.edit(pipelineId, pipeline -> {
            Agent agent = pipeline.agent(agentId);
            return withCredentials(
                    pipeline, agent, CredentialsRules.resolve(draft, agent.kind(), agent.credentials()), test);
        });
    }

    /** @param file PEM, PKCS12 or JKS; its password is the one in the credentials */
    public void uploadCertificate(String pipelineId, String agentId, CertificateUse use, byte[] file, boolean test) {
        if (file.length == 0 || file.length > LARGEST_CERTIFICATE_FILE) {
            throw Refusal.invalid(
                    "The certificate file is " + (file.length == 0 ? "empty." : "larger than 1 MiB."),
                    "Send the file's bytes as the body, as with curl --data-binary @file.");
        }
        editor.edit(pipelineId, pipeline -> {
            Agent agent = pipeline.agent(agentId);
            Credentials stored = ProbeConnections.credentials(agent);
            return withCredentials(pipeline, agent, stored.withTls(withUpload(stored.tls(), use, file)), test);
        });
    }

    /**
     * Changes an agent's settings. Those that are neither given nor reset stay as they are.
     *
     * @param reset the names of those that go back to their defaults
     */
    public void saveSettings(String pipelineId, String agentId, Map<String, String> given, Set<String> reset) {
        editor.edit(pipelineId, pipeline -> {
            Agent agent = pipeline.agent(agentId);
            reset.forEach(name -> SettingsCheck.named(name, catalogue(agent.kind(), Setting.Place.AGENT)));
            Map<String, String> merged = new HashMap<>(agent.settings().texts());
            merged.keySet().removeAll(reset);
            merged.putAll(given);
            Agent changed = agent.withSettings(SettingsCheck.checked(agent.kind(), Setting.Place.AGENT, merged));
            validator.revalidate(pipeline, agent, changed);
            return pipeline.replacing(changed);
        });
    }

    private Pipeline withCredentials(Pipeline pipeline, Agent agent, Credentials credentials, boolean test) {
        Agent changed = agent.withCredentials(credentials);
        if (test) {
            connections.testIfComplete(pipeline.id(), changed);
        }
        return pipeline.replacing(changed);
    }

    private static Tls withUpload(Tls tls, CertificateUse use, byte[] file) {
        if (!tls.enabled()) {
            throw Refusal.conflict(
                    "The agent's credentials do not use TLS, so a certificate would have no effect.",
                    "Send credentials with 'enableTls' and 'useUploadedCertificate' or 'useUploadedKeyStore' first.");
        }
        boolean trust = use == CertificateUse.TRUST;
        Tls.Material replaced = trust ? tls.trust() : tls.identity();
        Tls.Material uploaded = new Tls.Material(
                "",
                new Secret(Base64.getEncoder().encodeToString(file)),
                replaced == null ? Secret.NONE : replaced.password());
        try {
            TlsContexts.managers(new Tls(true, false, trust ? uploaded : null, trust ? null : uploaded));
        } catch (ProblemException unreadable) {
            throw new CredentialsRejectedException(unreadable);
        }
        return new Tls(
                true, tls.trustAnyCertificate(), trust ? uploaded : tls.trust(), trust ? tls.identity() : uploaded);
    }

    public enum CertificateUse {
        /** The certificates to trust. */
        TRUST,
        /** The client's own key and certificate. */
        IDENTITY
    }
}
