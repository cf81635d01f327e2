package io.millrace.service.orchestration;

import io.millrace.model.pipeline.DesiredState;
import io.millrace.service.orchestration.StartPlan.DeferredStart;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Reads and writes the tables {@code deferred_starts} and {@code maintenance}. */
@Component
final class DeferredStartStore {

    private final JdbcClient jdbc;

    DeferredStartStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    Map<String, DeferredStart> read(String pipelineId) {
        Map<String, DeferredStart> deferredStarts = new HashMap<>();
        jdbc.sql("SELECT * FROM deferred_starts WHERE pipeline_id = ?")
                .param(pipelineId)
                .query(row -> {
                    deferredStarts.put(
                            row.getString("entity_id"),
                            new DeferredStart(
                                    DesiredState.Mode.valueOf(row.getString("mode")), row.getBoolean("chained")));
                });
        return deferredStarts;
    }

    void write(String pipelineId, Map<String, DeferredStart> before, Map<String, DeferredStart> after) {
        before.forEach((entityId, deferredStart) -> {
            if (!deferredStart.equals(after.get(entityId))) {
                jdbc.sql("DELETE FROM deferred_starts WHERE pipeline_id = ? AND entity_id = ?")
                        .params(pipelineId, entityId)
                        .update();
            }
        });
        after.forEach((entityId, deferredStart) -> {
            if (!deferredStart.equals(before.get(entityId))) {
                jdbc.sql("INSERT INTO deferred_starts (pipeline_id, entity_id, mode, chained) VALUES (?, ?, ?, ?)")
                        .params(pipelineId, entityId, deferredStart.mode().name(), deferredStart.chained())
                        .update();
            }
        });
    }

    /** Returns the pipelines with a chained entity that waits. Outside maintenance, nothing else defers a start. */
    List<String> pipelinesWaitingForSnapshots() {
        return jdbc.sql("SELECT DISTINCT pipeline_id FROM deferred_starts"
                        + " WHERE pipeline_id NOT IN (SELECT pipeline_id FROM maintenance)")
                .query((row, number) -> row.getString(1))
                .list();
    }

    Optional<Instant> maintenanceSince(String pipelineId) {
        return jdbc.sql("SELECT since_ms FROM maintenance WHERE pipeline_id = ?")
                .param(pipelineId)
                .query((row, number) -> Instant.ofEpochMilli(row.getLong(1)))
                .optional();
    }

    /** Returns whether that changed anything. */
    boolean setMaintenance(String pipelineId, boolean on) {
        JdbcClient.StatementSpec statement = on
                ? jdbc.sql("INSERT INTO maintenance (pipeline_id, since_ms) VALUES (?, ?) ON CONFLICT DO NOTHING")
                        .params(pipelineId, System.currentTimeMillis())
                : jdbc.sql("DELETE FROM maintenance WHERE pipeline_id = ?").param(pipelineId);
        return statement.update() > 0;
    }
}
