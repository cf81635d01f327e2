package io.millrace.service.orchestration;

import io.millrace.service.orchestration.StoredSchedule.Outcome;
import io.millrace.service.orchestration.StoredSchedule.Run;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * Reads and writes the tables {@code schedules} and {@code schedule_entities}. A schedule whose listed entities have
 * all been deleted counts as deleted, since it would otherwise apply to the whole pipeline.
 */
@Component
final class ScheduleStore {

    private final JdbcClient jdbc;

    ScheduleStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Returns the pipeline's schedules, sorted by name. */
    List<StoredSchedule> read(String pipelineId) {
        Map<String, List<String>> entities = new HashMap<>();
        jdbc.sql("SELECT schedule_id, entity_id FROM schedule_entities WHERE pipeline_id = ?")
                .param(pipelineId)
                .query(row -> {
                    entities.computeIfAbsent(row.getString("schedule_id"), id -> new ArrayList<>())
                            .add(row.getString("entity_id"));
                });
        List<StoredSchedule> schedules = new ArrayList<>();
        jdbc.sql("SELECT * FROM schedules WHERE pipeline_id = ?")
                .param(pipelineId)
                .query(row -> {
                    List<String> listed = entities.getOrDefault(row.getString("id"), List.of());
                    if (!listed.isEmpty() || !row.getBoolean("lists_entities")) {
                        schedules.add(schedule(row, listed.stream().sorted().toList()));
                    }
                });
        schedules.sort(Comparator.comparing(stored -> stored.schedule().name()));
        return schedules;
    }

    /** Returns the pipelines with a schedule that is due, or whose verification has not been seen to end. */
    List<String> pipelinesWithWork(Instant now) {
        return jdbc.sql("SELECT DISTINCT pipeline_id FROM schedules"
                        + " WHERE (NOT paused AND next_at_ms <= ?) OR last_outcome = 'RUNNING'")
                .param(now.toEpochMilli())
                .query((row, number) -> row.getString(1))
                .list();
    }

    /** Adds or replaces a schedule, and keeps the record of its last run. */
    void save(String pipelineId, String id, Schedule schedule, Instant nextAt) {
        jdbc.sql("""
                        INSERT INTO schedules (pipeline_id, id, name, cron, time_zone, action, group_id, lists_entities,
                            repair, paused, next_at_ms)
                        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
                        ON CONFLICT (pipeline_id, id) DO UPDATE SET name = excluded.name, cron = excluded.cron,
                            time_zone = excluded.time_zone, action = excluded.action, group_id = excluded.group_id,
                            lists_entities = excluded.lists_entities, repair = excluded.repair,
                            paused = excluded.paused, next_at_ms = excluded.next_at_ms""")
                .params(pipelineId, id, schedule.name(), schedule.cron(), schedule.timeZone())
                .params(
                        schedule.action().name(),
                        schedule.group(),
                        !schedule.entities().isEmpty())
                .params(schedule.repair(), schedule.paused(), nextAt.toEpochMilli())
                .update();
        jdbc.sql("DELETE FROM schedule_entities WHERE pipeline_id = ? AND schedule_id = ?")
                .params(pipelineId, id)
                .update();
        for (String entityId : schedule.entities()) {
            jdbc.sql("INSERT INTO schedule_entities (pipeline_id, schedule_id, entity_id) VALUES (?, ?, ?)")
                    .params(pipelineId, id, entityId)
                    .update();
        }
    }

    void delete(String pipelineId, String id) {
        jdbc.sql("DELETE FROM schedules WHERE pipeline_id = ? AND id = ?")
                .params(pipelineId, id)
                .update();
    }

    void deleteEmptied(String pipelineId) {
        jdbc.sql("""
                        DELETE FROM schedules WHERE pipeline_id = ? AND lists_entities
                        AND id NOT IN (SELECT schedule_id FROM schedule_entities WHERE pipeline_id = ?)""").params(pipelineId, pipelineId).update();
    }

    /**
     * Moves the schedule to its next time by a compare-and-set, which returns true to only one of the replicas that
     * try.
     */
    boolean claim(String pipelineId, StoredSchedule due, Instant nextAt) {
        return jdbc.sql("UPDATE schedules SET next_at_ms = ? WHERE pipeline_id = ? AND id = ? AND next_at_ms = ?")
                        .params(
                                nextAt.toEpochMilli(),
                                pipelineId,
                                due.id(),
                                due.nextAt().toEpochMilli())
                        .update()
                > 0;
    }

    /** Replaces the last run, if it still is the one that the schedule was read with. Returns whether it was. */
    boolean record(String pipelineId, StoredSchedule schedule, Run run) {
        Run last = schedule.lastRun();
        return jdbc.sql("""
                                UPDATE schedules SET last_due_ms = ?, last_at_ms = ?, last_outcome = ?, last_message = ?,
                                    verification_id = ?
                                WHERE pipeline_id = ? AND id = ? AND last_at_ms = ? AND last_outcome = ?""")
                        .params(
                                run.dueAt().toEpochMilli(),
                                run.at().toEpochMilli(),
                                run.outcome().name())
                        .params(run.message(), run.verificationId(), pipelineId, schedule.id())
                        .param(last == null ? 0 : last.at().toEpochMilli())
                        .param(last == null ? "" : last.outcome().name())
                        .update()
                > 0;
    }

    private static StoredSchedule schedule(ResultSet row, List<String> entityIds) throws SQLException {
        return new StoredSchedule(
                row.getString("id"),
                new Schedule(
                        row.getString("name"),
                        row.getString("cron"),
                        row.getString("time_zone"),
                        Schedule.Action.valueOf(row.getString("action")),
                        row.getString("group_id"),
                        entityIds,
                        row.getBoolean("repair"),
                        row.getBoolean("paused")),
                Instant.ofEpochMilli(row.getLong("next_at_ms")),
                lastRun(row));
    }

    private static @Nullable Run lastRun(ResultSet row) throws SQLException {
        String outcome = row.getString("last_outcome");
        return outcome.isEmpty()
                ? null
                : new Run(
                        Instant.ofEpochMilli(row.getLong("last_due_ms")),
                        Instant.ofEpochMilli(row.getLong("last_at_ms")),
                        Outcome.valueOf(outcome),
                        row.getString("last_message"),
                        row.getString("verification_id"));
    }
}
