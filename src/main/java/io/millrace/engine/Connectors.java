package io.millrace.engine;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.redis.Target;
import io.millrace.redis.session.RedisConnector;
import io.millrace.source.Source;
import io.millrace.source.SourceDescriptor;
import io.millrace.source.SourceMemory;
import io.millrace.store.Lease;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/** Creates the {@link Source} or {@link Target} for an agent that has credentials. The caller must close it. */
@Component
public class Connectors {
    private static final SourceMemory KEEPS_NOTHING = new SourceMemory() {
        @Override
        public Optional<String> recall() {
            return Optional.empty();
        }

        @Override
        public void remember(String text) {}
    };

    private final Map<AgentKind, SourceDescriptor.Connector> sources = new HashMap<>();
    private final RedisConnector targets;

    Connectors(Environment environment, RedisConnector targets) {
        for (AgentKind kind : AgentKind.all()) {
            if (kind instanceof SourceDescriptor source) {
                sources.put(kind, source.connector(environment));
            }
        }
        this.targets = targets;
    }

    /** Creates a source without stored state, for callers that do not read the log. */
    public Source source(String pipelineId, Agent agent) {
        return source(pipelineId, agent, KEEPS_NOTHING);
    }

    Source source(String pipelineId, Agent agent, SourceMemory memory) {
        return Objects.requireNonNull(sources.get(agent.kind()))
                .create(pipelineId, Objects.requireNonNull(agent.credentials()), memory);
    }

    public Target target(String pipelineId, Agent agent) {
        return target(pipelineId, agent, Lease.UNCONTESTED);
    }

    Target target(String pipelineId, Agent agent, Lease lease) {
        return targets.create(pipelineId, agent, lease);
    }
}
