package io.millrace.pipeline.store;

import io.millrace.pipeline.Agent;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Pipeline;
import io.millrace.pipeline.PipelineStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionOperations;

/** Reads come from memory, which is safe because this process alone holds the data folder. */
@Component
final class JdbcPipelineStore implements PipelineStore {
    private final JdbcClient jdbc;
    private final TransactionOperations transactions;
    private final Definitions definitions;
    private final ApplicationEventPublisher events;
    private final Object writeLock = new Object();

    private volatile Map<String, Pipeline> pipelines;
    /** Orders the rows of all tables, and numbers the leftovers. */
    private long lastOrdinal;

    JdbcPipelineStore(
            JdbcClient jdbc, TransactionOperations transactions, Vault vault, ApplicationEventPublisher events) {
        this.jdbc = jdbc;
        this.transactions = transactions;
        this.definitions = new Definitions(vault);
        this.events = events;
        this.pipelines = load();
        this.lastOrdinal = jdbc.sql("""
                SELECT COALESCE(MAX(ordinal), 0) FROM (
                    SELECT ordinal FROM pipelines UNION ALL SELECT ordinal FROM agents
                    UNION ALL SELECT ordinal FROM entities UNION ALL SELECT id FROM leftovers) AS used""").query(Long.class).single();
    }

    @Override
    public List<Pipeline> all() {
        return List.copyOf(pipelines.values());
    }

    @Override
    public Optional<Pipeline> find(String pipelineId) {
        return Optional.ofNullable(pipelines.get(pipelineId));
    }

    @Override
    public void add(Pipeline pipeline) {
        synchronized (writeLock) {
            transactions.executeWithoutResult(transaction -> {
                jdbc.sql("INSERT INTO pipelines (id, ordinal, name, description, variables) VALUES (?, ?, ?, ?, ?)")
                        .params(
                                pipeline.id(),
                                ++lastOrdinal,
                                pipeline.name(),
                                pipeline.description(),
                                definitions.writeVariables(pipeline.variables()))
                        .update();
                writeParts(pipeline.withAgents(List.of()).withEntities(List.of()), pipeline);
            });
            remember(changed -> changed.put(pipeline.id(), pipeline));
        }
        events.publishEvent(new Changed(pipeline.id()));
    }

    @Override
    public Pipeline update(String pipelineId, UnaryOperator<Pipeline> change) {
        Pipeline after;
        synchronized (writeLock) {
            Pipeline before = get(pipelineId);
            after = change.apply(before);
            if (after.equals(before)) {
                return before;
            }
            transactions.executeWithoutResult(transaction -> {
                jdbc.sql("UPDATE pipelines SET name = ?, description = ?, variables = ? WHERE id = ?")
                        .params(
                                after.name(),
                                after.description(),
                                definitions.writeVariables(after.variables()),
                                pipelineId)
                        .update();
                writeParts(before, after);
                keepLeftovers(before, after.agents());
            });
            remember(changed -> changed.put(pipelineId, after));
        }
        events.publishEvent(new Changed(pipelineId));
        return after;
    }

    @Override
    public void delete(String pipelineId) {
        synchronized (writeLock) {
            Pipeline before = get(pipelineId);
            transactions.executeWithoutResult(transaction -> {
                jdbc.sql("DELETE FROM pipelines WHERE id = ?").param(pipelineId).update();
                keepLeftovers(before, List.of());
            });
            remember(changed -> changed.remove(pipelineId));
        }
        events.publishEvent(new Changed(pipelineId));
    }

    @Override
    public List<Leftover> leftovers() {
        return jdbc.sql("SELECT * FROM leftovers ORDER BY id")
                .query((row, index) -> new Leftover(
                        row.getLong("id"), row.getString("pipeline_id"), definitions.read(row, Agent.class)))
                .list();
    }

    @Override
    public void forget(Leftover leftover) {
        jdbc.sql("DELETE FROM leftovers WHERE id = ?").param(leftover.id()).update();
    }

    private void remember(Consumer<Map<String, Pipeline>> change) {
        Map<String, Pipeline> changed = new LinkedHashMap<>(pipelines);
        change.accept(changed);
        pipelines = Collections.unmodifiableMap(changed);
    }

    private void writeParts(Pipeline before, Pipeline after) {
        writeDifference("agents", after.id(), before.agents(), after.agents(), Agent::id);
        writeDifference("entities", after.id(), before.entities(), after.entities(), Entity::id);
    }

    private <T extends Record> void writeDifference(
            String table, String pipelineId, List<T> before, List<T> after, Function<T, String> idOf) {
        Map<String, T> gone = new HashMap<>();
        before.forEach(part -> gone.put(idOf.apply(part), part));
        for (T part : after) {
            String id = idOf.apply(part);
            if (!part.equals(gone.remove(id))) {
                jdbc.sql("INSERT INTO " + table + " (pipeline_id, id, ordinal, format, definition)"
                                + " VALUES (?, ?, ?, ?, ?) ON CONFLICT (pipeline_id, id)"
                                + " DO UPDATE SET format = excluded.format, definition = excluded.definition")
                        .params(pipelineId, id, ++lastOrdinal, Definitions.FORMAT, definitions.write(part))
                        .update();
            }
        }
        for (String id : gone.keySet()) {
            jdbc.sql("DELETE FROM " + table + " WHERE pipeline_id = ? AND id = ?")
                    .params(pipelineId, id)
                    .update();
        }
    }

    private void keepLeftovers(Pipeline before, List<Agent> remaining) {
        for (Agent agent : before.agents()) {
            boolean stays = remaining.stream()
                    .anyMatch(next ->
                            next.id().equals(agent.id()) && Objects.equals(next.credentials(), agent.credentials()));
            if (!stays && agent.credentials() != null) {
                jdbc.sql("INSERT INTO leftovers (id, pipeline_id, format, definition) VALUES (?, ?, ?, ?)")
                        .params(++lastOrdinal, before.id(), Definitions.FORMAT, definitions.write(agent))
                        .update();
            }
        }
    }

    private Map<String, Pipeline> load() {
        Map<String, List<Agent>> agents = loadParts("agents", Agent.class);
        Map<String, List<Entity>> entities = loadParts("entities", Entity.class);
        Map<String, Pipeline> loaded = new LinkedHashMap<>();
        jdbc.sql("SELECT * FROM pipelines ORDER BY ordinal").query(row -> {
            String id = row.getString("id");
            loaded.put(
                    id,
                    new Pipeline(
                            id,
                            row.getString("name"),
                            row.getString("description"),
                            agents.getOrDefault(id, List.of()),
                            entities.getOrDefault(id, List.of()),
                            definitions.readVariables(row.getString("variables"))));
        });
        return Collections.unmodifiableMap(loaded);
    }

    private <T extends Record> Map<String, List<T>> loadParts(String table, Class<T> type) {
        Map<String, List<T>> byPipeline = new HashMap<>();
        jdbc.sql("SELECT * FROM " + table + " ORDER BY ordinal").query(row -> {
            byPipeline
                    .computeIfAbsent(row.getString("pipeline_id"), id -> new ArrayList<>())
                    .add(definitions.read(row, type));
        });
        return byPipeline;
    }
}
