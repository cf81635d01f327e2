package io.millrace.service.inspect;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.redis.Destination;
import io.millrace.redis.Target;
import io.millrace.service.validation.EntityValidator;
import io.millrace.service.validation.ProbeConnections;
import io.millrace.source.Catalog;
import io.millrace.source.Source;
import io.millrace.store.PipelineStore;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.stereotype.Service;

/** Looks at an agent's server, and changes nothing. */
@Service
public final class DiscoveryService {
    private final PipelineStore store;
    private final ProbeConnections connections;

    DiscoveryService(PipelineStore store, ProbeConnections connections) {
        this.store = store;
        this.connections = connections;
    }

    /** Empty for a target, which has no catalogue. */
    public <T> Optional<T> ask(String pipelineId, String agentId, Function<Catalog, T> question) {
        Agent agent = store.get(pipelineId).agent(agentId);
        if (!agent.kind().isSource()) {
            return Optional.empty();
        }
        try (Source source = connections.source(pipelineId, agent)) {
            return Optional.of(question.apply(source.catalog()));
        }
    }

    /** What the pipeline's entities need of that server. A server that cannot be reached is a finding too. */
    public List<Finding> preflight(String pipelineId, String agentId) {
        Pipeline pipeline = store.get(pipelineId);
        Agent agent = pipeline.agent(agentId);
        ProbeConnections.credentials(agent);
        try {
            return agent.kind().isSource() ? ofSource(pipeline, agent) : ofTarget(pipeline, agent);
        } catch (ProblemException failure) {
            Problem problem = failure.problem();
            return List.of(new Finding(Finding.Outcome.FAILED, problem));
        }
    }

    private List<Finding> ofSource(Pipeline pipeline, Agent agent) {
        try (Source source = connections.source(pipeline.id(), agent)) {
            return source.preflight(pipeline.entities().stream()
                    .filter(entity -> !entity.snapshotOnly())
                    .flatMap(entity -> Stream.concat(
                            Stream.of(entity.table()),
                            entity.routes().stream()
                                    .flatMap(route ->
                                            Embed.flatten(route.mapping().embeds()).stream())
                                    .map(Embed::table)))
                    .distinct()
                    .toList());
        }
    }

    private List<Finding> ofTarget(Pipeline pipeline, Agent agent) {
        List<Destination> destinations = EntityValidator.destinations(pipeline, pipeline.entities(), agent);
        try (Target target = connections.target(pipeline.id(), agent)) {
            return target.preflight(destinations);
        }
    }
}
