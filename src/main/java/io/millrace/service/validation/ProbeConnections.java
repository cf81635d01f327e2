package io.millrace.service.validation;

import static io.millrace.model.problem.Fix.action;

import io.millrace.engine.Connectors;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.redis.Target;
import io.millrace.service.credentials.CredentialsRejectedException;
import io.millrace.source.Source;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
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
