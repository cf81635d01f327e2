package io.millrace.engine.verify;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.millrace.model.pipeline.Command;
import io.millrace.model.status.VerificationReport;
import io.millrace.store.Lease;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/**
 * Reads and writes the table {@code verifications}. Any replica adds requests and reads reports, and the pipeline's
 * owner writes the reports. Records are stored as JSON, so renaming a component changes the stored format. Rows in
 * a later format are ignored.
 */
@Component
public class VerificationStore {
    public static final int KEPT = 100;

    private static final int FORMAT = 1;

    /** A release that knows only the first format would pass over a {@code where}, and repair and sweep all rows. */
    private static final int FORMAT_WITH_PART = 2;

    private static final JsonMapper JSON = JsonMapper.shared();

    private final JdbcClient jdbc;

    public VerificationStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /**
     * @param rowsPerSecond 0 if each entity's setting applies
     * @param part null for all rows
     */
    public record Request(
            Set<String> entityIds,
            boolean repair,
            long rowsPerSecond,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Part part) {
        public static Request of(Set<String> entityIds, Command.Comparison command) {
            Part part =
                    command.where().isEmpty() ? null : new Part(command.where(), command instanceof Command.RedoRows);
            return new Request(entityIds, command.repair(), command.rowsPerSecond(), part);
        }

        public Command.Comparison command() {
            return part != null && part.redo()
                    ? new Command.RedoRows(part.where(), rowsPerSecond)
                    : new Command.Verify(repair, rowsPerSecond, part == null ? "" : part.where());
        }
    }

    public record Part(String where, boolean redo) {}

    public record Stored(Instant askedAt, Request request, VerificationReport report) {}

    /**
     * A verification that has not ended.
     *
     * @param begun whether some replica has started it
     */
    public record Open(String pipelineId, String id, boolean begun, boolean cancelled) {}

    /** Adds a request. Returns false if another verification of the pipeline has not ended. */
    public boolean add(String pipelineId, Request request, VerificationReport first) {
        jdbc.sql("""
                DELETE FROM verifications WHERE pipeline_id = :id AND phase = 'ENDED' AND id NOT IN (
                    SELECT id FROM verifications WHERE pipeline_id = :id ORDER BY asked_at_ms DESC LIMIT :kept)""").param("id", pipelineId).param("kept", KEPT).update();
        return jdbc.sql("INSERT INTO verifications VALUES (?, ?, ?, 'WAITING', FALSE, ?, ?, ?) ON CONFLICT DO NOTHING")
                        .params(pipelineId, first.id(), System.currentTimeMillis())
                        .param(request.part() == null ? FORMAT : FORMAT_WITH_PART)
                        .params(JSON.writeValueAsString(request), JSON.writeValueAsString(first))
                        .update()
                > 0;
    }

    public Optional<Stored> find(String pipelineId, String id) {
        return jdbc.sql("SELECT * FROM verifications WHERE pipeline_id = ? AND id = ? AND format <= ?")
                .params(pipelineId, id, FORMAT_WITH_PART)
                .query(VerificationStore::read)
                .optional();
    }

    /** Returns the pipeline's latest verifications, the newest first. */
    public List<Stored> recent(String pipelineId, int limit) {
        return jdbc.sql(
                        "SELECT * FROM verifications WHERE pipeline_id = ? AND format <= ? ORDER BY asked_at_ms DESC LIMIT ?")
                .params(pipelineId, FORMAT_WITH_PART, limit)
                .query(VerificationStore::read)
                .list();
    }

    public List<Open> open() {
        return jdbc.sql("SELECT pipeline_id, id, phase, cancelled FROM verifications WHERE phase <> 'ENDED'")
                .query((row, index) -> new Open(
                        row.getString(1), row.getString(2), row.getString(3).equals("RUNNING"), row.getBoolean(4)))
                .list();
    }

    public void cancel(String pipelineId, String id) {
        jdbc.sql("UPDATE verifications SET cancelled = TRUE WHERE pipeline_id = ? AND id = ?")
                .params(pipelineId, id)
                .update();
    }

    public void save(String pipelineId, VerificationReport report, Lease lease) {
        jdbc.sql("UPDATE verifications SET phase = ?, report = ? WHERE pipeline_id = ? AND id = ? AND "
                        + lease.sqlCondition())
                .params(
                        report.state() == VerificationReport.State.RUNNING ? "RUNNING" : "ENDED",
                        JSON.writeValueAsString(report))
                .params(pipelineId, report.id())
                .update();
    }

    public void forget(String pipelineId, Lease lease) {
        jdbc.sql("DELETE FROM verifications WHERE pipeline_id = ? AND " + lease.sqlCondition())
                .param(pipelineId)
                .update();
    }

    private static Stored read(ResultSet row, int index) throws SQLException {
        return new Stored(
                Instant.ofEpochMilli(row.getLong("asked_at_ms")),
                JSON.readValue(row.getString("request"), Request.class),
                JSON.readValue(row.getString("report"), VerificationReport.class));
    }
}
