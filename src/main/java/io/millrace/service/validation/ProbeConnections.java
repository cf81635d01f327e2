package io.millrace.service.validation;

import static io.millrace.model.problem.Fix.action;

import io.millrace.engine.Connectors;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.redis.Destination;
import io.millrace.redis.Target;
import io.millrace.service.credentials.CredentialsRejectedException;
import io.millrace.service.credentials.CredentialsRules;
import io.millrace.source.Source;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.stereotype.Component;

/** Opens short-lived connections to sources and targets, for checks that change nothing. The caller closes them. */
@Component
public final class ProbeConnections implements KeyValidator.Servers {
    private final Connectors connectors;
    private final SimpleAsyncTaskExecutor threads = new SimpleAsyncTaskExecutor("redis-identity-");

    ProbeConnections(Connectors connectors) {
        this.connectors = connectors;
        threads.setDaemon(true);
    }

    public Source source(String pipelineId, Agent agent) {
        credentials(agent);
        return connectors.source(pipelineId, agent);
    }

    public Source sourceOf(Pipeline pipeline) {
        Agent agent = pipeline.source()
                .orElseThrow(() -> Refusal.conflict(
                        "The pipeline has no source.", "Add a source agent, and send its credentials."));
        return source(pipeline.id(), agent);
    }

    public Target target(String pipelineId, Agent agent) {
        credentials(agent);
        return connectors.target(pipelineId, agent);
    }

    @Override
    public CompletableFuture<Set<String>> identities(String pipelineId, Agent agent) {
        return threads.submitCompletable(() -> {
            try (Target target = target(pipelineId, agent)) {
                return target.identities();
            } catch (ProblemException away) {
                return Set.of();
            }
        });
    }

    public void test(String pipelineId, Agent agent) {
        try {
            if (agent.kind().isSource()) {
                try (Source source = source(pipelineId, agent)) {
                    source.test();
                }
            } else {
                try (Target target = target(pipelineId, agent)) {
                    target.test();
                }
            }
        } catch (ProblemException failure) {
            throw new CredentialsRejectedException(failure);
        }
    }

    /** Logs in, unless the agent still lacks its credentials or an uploaded certificate. */
    public void testIfComplete(String pipelineId, Agent agent) {
        Credentials credentials = agent.credentials();
        if (credentials != null && !CredentialsRules.awaitsUpload(credentials.tls())) {
            test(pipelineId, agent);
        }
    }

    /** Checks that the agent's server gives the entities what they need. */
    public List<Finding> preflight(Pipeline pipeline, Agent agent) {
        if (!agent.kind().isSource()) {
            List<Destination> destinations = EntityValidator.destinations(pipeline, pipeline.entities(), agent);
            try (Target target = target(pipeline.id(), agent)) {
                return target.preflight(destinations);
            }
        }
        try (Source source = source(pipeline.id(), agent)) {
            return source.preflight(followedTables(pipeline));
        }
    }

    private static List<TableName> followedTables(Pipeline pipeline) {
        return pipeline.entities().stream()
                .filter(entity -> !entity.snapshotOnly())
                .flatMap(entity -> Stream.concat(
                        Stream.of(entity.table()),
                        entity.routes().stream()
                                .flatMap(route -> Embed.flatten(route.mapping().embeds()).stream())
                                .map(Embed::table)))
                .distinct()
                .toList();
    }

    /** Returns the agent's credentials, and refuses an agent that has none. */
    public static Credentials credentials(Agent agent) {
        Credentials credentials = agent.credentials();
        if (credentials == null) {
            throw Refusal.conflict(
                    "The " + agent.kind().tag() + " agent " + agent.id() + " has no credentials yet.",
                    Fix.of("{} first.", action(Action.SET_CREDENTIALS, agent.id())));
        }
        return credentials;
    }
}
