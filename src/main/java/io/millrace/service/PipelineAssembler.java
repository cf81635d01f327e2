package io.millrace.service;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Names;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.SettingsCheck;
import io.millrace.model.problem.Refusal;
import io.millrace.service.credentials.CredentialsDraft;
import io.millrace.service.credentials.CredentialsRules;
import io.millrace.service.validation.EntityDraft;
import io.millrace.service.validation.EntityPlan;
import io.millrace.service.validation.EntityValidator;
import io.millrace.service.validation.ProbeConnections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;

/**
 * Lets a pipeline document be built into a whole pipeline under the same rules as single edits, and then stored at
 * once.
 */
@Service
public final class PipelineAssembler {

    private final PipelineEditor editor;
    private final ProbeConnections connections;
    private final EntityValidator validator;

    PipelineAssembler(PipelineEditor editor, ProbeConnections connections, EntityValidator validator) {

        this.editor = editor;
        this.connections = connections;
        this.validator = validator;
    }

    /** Runs the work under a lock that holds across replicas. Edits of a pipeline use its id as the key. */
    public <T> T exclusively(String key, Supplier<T> work) {
        return editor.exclusively(key, work);
    }

    public static String newId(Predicate<String> taken) {
        return Names.newId(taken);
    }

    /** Returns a validated pipeline that has no entities yet. */
    public static Pipeline outline(
            String id, String name, String description, Map<String, String> variables, List<Agent> agents) {
        return new Pipeline(
                id,
                Names.checked("name", name),
                Names.bounded("description", description),
                agents,
                List.of(),
                PipelineService.checked(variables));
    }

    public static void checkTargetCount(int targets) {
        if (targets >= AgentService.MAX_AGENTS) {
            throw Refusal.invalid(
                    "A pipeline takes at most " + (AgentService.MAX_AGENTS - 1) + " targets.",
                    "Spread them over several pipelines.");
        }
    }

    /** @param stored what the agent has so far, for the secrets that the draft leaves hidden */
    public static Agent agent(
            String id,
            AgentKind kind,
            String name,
            Map<String, String> settings,
            @Nullable CredentialsDraft credentials,
            @Nullable Credentials stored) {
        return new Agent(
                id,
                kind,
                name.isEmpty() ? "" : Names.checked("name", name),
                credentials == null ? null : CredentialsRules.resolve(credentials, kind, stored),
                SettingsCheck.checked(kind, Setting.Place.AGENT, settings));
    }

    /** Returns a text that is the same for all credentials that send a password to the same server. */
    public static String placeOf(AgentKind kind, Credentials credentials) {
        return CredentialsRules.place(kind, credentials).toString();
    }

    /** Returns each {@link #placeOf} whose password these credentials may use. */
    public static List<String> placesAcceptedBy(AgentKind kind, Credentials credentials) {
        return CredentialsRules.acceptedPlaces(kind, credentials.hosts(), credentials.tls(), credentials.options())
                .stream()
                .map(Object::toString)
                .toList();
    }

    /** Logs in, unless the agent still lacks its credentials or an uploaded certificate. */
    public void test(String pipelineId, Agent agent) {
        Credentials credentials = agent.credentials();
        if (credentials != null && !CredentialsRules.awaitsUpload(credentials.tls())) {
            connections.test(pipelineId, agent);
        }
    }

    /** @param known tables that patterns pass over */
    public EntityPlan plan(Pipeline pipeline, List<EntityDraft> drafts, Set<TableName> known) {
        return validator.plan(pipeline, drafts, known);
    }

    /** Refuses keys that two entities could write, as {@link #put} would. */
    public void checkKeys(Pipeline proposed, Pipeline current) {
        editor.checkKeys(proposed, current);
    }

    /**
     * Adds or replaces the pipeline. The caller must be inside {@link #exclusively}.
     *
     * @param finish makes the last changes to the desired states, which by then reflect the latest commands
     * @param alongside writes what belongs in the same transaction
     */
    public Pipeline put(Pipeline proposed, UnaryOperator<Pipeline> finish, Consumer<Pipeline> alongside) {
        return editor.put(proposed, finish, alongside);
    }
}
