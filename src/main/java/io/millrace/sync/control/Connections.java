package io.millrace.sync.control;

import io.millrace.change.ProblemException;
import io.millrace.pipeline.Agent;
import io.millrace.pipeline.Credentials;
import io.millrace.pipeline.Refusal;
import io.millrace.source.Source;
import io.millrace.source.SourceConnector;
import io.millrace.source.SourceMemory;
import io.millrace.target.Target;
import io.millrace.target.TargetConnector;
import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Short-lived sources and targets, which look and change nothing. The caller closes them. */
@Component
final class Connections {
    private static final SourceMemory KEEPS_NOTHING = new SourceMemory() {
        @Override
        public Optional<String> recall() {
            return Optional.empty();
        }

        @Override
        public void remember(String text) {}
    };

    private final List<SourceConnector> sources;
    private final TargetConnector targets;

    Connections(List<SourceConnector> sources, TargetConnector targets) {
        this.sources = sources;
        this.targets = targets;
    }

    Source source(String pipelineId, Agent agent) {
        return sources.stream()
                .filter(connector -> connector.kind() == agent.kind())
                .findFirst()
                .orElseThrow()
                .create(pipelineId, credentials(agent), KEEPS_NOTHING);
    }

    Target target(String pipelineId, Agent agent) {
        credentials(agent);
        return targets.create(pipelineId, agent);
    }

    void test(String pipelineId, Agent agent) {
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

    /** Refuses an agent that has none. */
    static Credentials credentials(Agent agent) {
        Credentials credentials = agent.credentials();
        if (credentials == null) {
            throw Refusal.conflict(
                    "The " + agent.kind().tag() + " agent " + agent.id() + " has no credentials yet.",
                    "Send them first: PUT /pipelines/{pipelineId}/agents/" + agent.id() + "/config/credentials.");
        }
        return credentials;
    }
}
