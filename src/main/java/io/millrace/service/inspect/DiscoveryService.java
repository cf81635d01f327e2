package io.millrace.service.inspect;

import io.millrace.model.change.DataType;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.ProblemException;
import io.millrace.redis.Destination;
import io.millrace.redis.access.AclLine;
import io.millrace.service.spec.TableSelector;
import io.millrace.service.validation.EntityValidator;
import io.millrace.service.validation.ProbeConnections;
import io.millrace.source.Catalog;
import io.millrace.source.Source;
import io.millrace.store.PipelineStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.springframework.stereotype.Service;

/** Reads a source's catalogue, and checks what an agent's server and account allow. It changes nothing. */
@Service
public final class DiscoveryService {
    private final PipelineStore store;
    private final ProbeConnections connections;

    DiscoveryService(PipelineStore store, ProbeConnections connections) {
        this.store = store;
        this.connections = connections;
    }

    /** Returns the schemas of a source. A target has none. */
    public List<String> schemas(String pipelineId, String agentId) {
        return ask(pipelineId, agentId, Catalog::schemas).orElse(List.of());
    }

    public List<TableName> allTables(String pipelineId, String agentId) {
        return ask(pipelineId, agentId, DiscoveryService::allTables).orElse(List.of());
    }

    static List<TableName> allTables(Catalog catalog) {
        return catalog.schemas().stream()
                .flatMap(schema -> catalog.tables(schema).stream())
                .toList();
    }

    /** @param schema empty for the source's default schema */
    public List<TableName> tables(String pipelineId, String agentId, String schema) {
        return ask(pipelineId, agentId, catalog -> catalog.tables(orDefault(schema, catalog)))
                .orElse(List.of());
    }

    /** @param schema empty for the source's default schema */
    public Optional<Table> describe(String pipelineId, String agentId, String schema, String name) {
        return ask(
                        pipelineId,
                        agentId,
                        catalog -> catalog.describe(List.of(new TableName(orDefault(schema, catalog), name))))
                .flatMap(found -> found.values().stream().findFirst());
    }

    private static String orDefault(String schema, Catalog catalog) {
        return schema.isEmpty() ? catalog.defaultSchema() : schema;
    }

    /** Finds a table by its name as a user writes it, which may leave out the source's default schema. */
    public Optional<Table> describe(String pipelineId, String agentId, String written) {
        return ask(
                        pipelineId,
                        agentId,
                        catalog -> catalog.describe(
                                List.of(TableSelector.parse(TableSelector.qualified(written, catalog.defaultSchema()))
                                        .name())))
                .flatMap(found -> found.values().stream().findFirst());
    }

    /** Returns a source's names for each data type, and nothing for a target. */
    public Optional<Map<DataType, List<String>>> typeNames(String pipelineId, String agentId) {
        return ask(pipelineId, agentId, Catalog::typeNames);
    }

    /**
     * Returns the {@code ACL SETUSER} command for the keys that the target gets. While it gets none, the command covers
     * the keys that any of the source's tables would get by default.
     */
    public String aclCommand(Pipeline pipeline, String targetId, String username) {
        List<Destination> destinations = pipeline.targets().stream()
                .filter(target -> target.id().equals(targetId))
                .flatMap(target -> EntityValidator.destinations(pipeline, pipeline.entities(), target).stream())
                .toList();
        return AclLine.of(username, destinations.isEmpty() ? defaultDestinations(pipeline) : destinations)
                .command();
    }

    private List<Destination> defaultDestinations(Pipeline pipeline) {
        return pipeline.source().stream()
                .flatMap(source -> schemas(pipeline.id(), source.id()).stream())
                .map(schema ->
                        new Destination("", "", AgentKind.REDIS, new KeyNaming("", "", schema, "", ":"), Settings.NONE))
                .toList();
    }

    private <T> Optional<T> ask(String pipelineId, String agentId, Function<Catalog, T> question) {
        Agent agent = store.get(pipelineId).agent(agentId);
        if (!agent.kind().isSource()) {
            return Optional.empty();
        }
        try (Source source = connections.source(pipelineId, agent)) {
            return Optional.of(question.apply(source.catalog()));
        }
    }

    /**
     * Checks that the agent's server gives the pipeline's entities what they need. A failure to connect is a finding
     * too.
     */
    public List<Finding> preflight(String pipelineId, String agentId) {
        Pipeline pipeline = store.get(pipelineId);
        Agent agent = pipeline.agent(agentId);
        ProbeConnections.credentials(agent);
        try {
            return connections.preflight(pipeline, agent);
        } catch (ProblemException failure) {
            return List.of(new Finding(Finding.Outcome.FAILED, failure.problem()));
        }
    }
}
