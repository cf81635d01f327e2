package io.millrace.store;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.jdbc.core.simple.JdbcClient;

/**
 * Reads pipelines through a cache that is never stale. Every write gives a pipeline a new random stamp, and only a
 * pipeline whose stamp has changed is read in full and parsed again.
 */
final class PipelineReader {
    /** It is one statement, so that it cannot see half of a write. */
    private static final String SELECT_PIPELINE = """
            SELECT 'pipeline' AS part, ordinal, 0 AS format, variables AS definition, name, description, stamp
            FROM pipelines WHERE id = :id
            UNION ALL SELECT 'agent', ordinal, format, definition, '', '', '' FROM agents WHERE pipeline_id = :id
            UNION ALL SELECT 'entity', ordinal, format, definition, '', '', '' FROM entities WHERE pipeline_id = :id
            ORDER BY ordinal""";

    private final JdbcClient jdbc;
    private final DefinitionCodec definitions;
    private final Map<String, Stamped> cache = new ConcurrentHashMap<>();

    PipelineReader(JdbcClient jdbc, DefinitionCodec definitions) {
        this.jdbc = jdbc;
        this.definitions = definitions;
    }

    List<Pipeline> all() {
        Map<String, String> stamps = new LinkedHashMap<>();
        jdbc.sql("SELECT id, stamp FROM pipelines ORDER BY ordinal").query(row -> {
            stamps.put(row.getString("id"), row.getString("stamp"));
        });
        cache.keySet().retainAll(stamps.keySet());
        return stamps.entrySet().stream()
                .flatMap(each -> current(each.getKey(), each.getValue()).stream())
                .toList();
    }

    Optional<Pipeline> find(String pipelineId) {
        return jdbc.sql("SELECT stamp FROM pipelines WHERE id = ?")
                .param(pipelineId)
                .query(String.class)
                .optional()
                .flatMap(stamp -> current(pipelineId, stamp));
    }

    /** Caches what was just written. If that write is rolled back, no reader will ever see its stamp. */
    void remember(String stamp, Pipeline pipeline) {
        cache.put(pipeline.id(), new Stamped(stamp, pipeline));
    }

    private Optional<Pipeline> current(String pipelineId, String stamp) {
        Stamped last = cache.get(pipelineId);
        return last != null && last.stamp().equals(stamp) ? Optional.of(last.pipeline()) : load(pipelineId);
    }

    private Optional<Pipeline> load(String pipelineId) {
        List<Stamped> headers = new ArrayList<>();
        List<Agent> agents = new ArrayList<>();
        List<Entity> entities = new ArrayList<>();
        jdbc.sql(SELECT_PIPELINE).param("id", pipelineId).query(row -> {
            switch (row.getString("part")) {
                case "agent" -> agents.add(definitions.read(row, Agent.class));
                case "entity" -> entities.add(definitions.read(row, Entity.class));
                default ->
                    headers.add(new Stamped(
                            row.getString("stamp"),
                            new Pipeline(
                                    pipelineId,
                                    row.getString("name"),
                                    row.getString("description"),
                                    List.of(),
                                    List.of(),
                                    definitions.readVariables(row.getString("definition")))));
            }
        });
        return headers.stream().findFirst().map(found -> {
            Pipeline whole = found.pipeline().withAgents(agents).withEntities(entities);
            remember(found.stamp(), whole);
            return whole;
        });
    }

    private record Stamped(String stamp, Pipeline pipeline) {}
}
