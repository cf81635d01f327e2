package io.millrace.engine.route;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.millrace.model.problem.Problem;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.Progress;
import io.millrace.store.Lease;
import java.util.List;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * Reads and writes the table {@code sync_state} for {@link SyncStateStore}. Records are stored as JSON, so renaming a
 * component changes the stored format, which a test pins. Only the holder of a pipeline's lease can change the
 * pipeline's rows.
 */
@Component
public class SyncStateTable {
    private static final int FORMAT = 1;

    /** A release that knows only the first format would pass over what a mirror owes, and take its copy for complete. */
    private static final int FORMAT_WITH_OWED_WORK = 2;

    static final JsonMapper JSON = JsonMapper.builder()
            .addMixIn(Progress.class, ProgressKinds.class)
            .enable(MapperFeature.INFER_RECORD_GETTERS_FROM_COMPONENTS_ONLY)
            .build();

    private final JdbcClient jdbc;

    public SyncStateTable(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    public void forgetPipeline(String pipelineId, Lease lease) {
        lease.require();
        jdbc.sql("DELETE FROM sync_state WHERE pipeline_id = ? AND " + lease.sqlCondition())
                .param(pipelineId)
                .update();
    }

    /** Reads a copy record for callers that do not hold the pipeline's lease, and so have no {@link SyncStateStore}. */
    Optional<CopyRecord> record(String pipelineId, RoutePart.Key route) {
        return jdbc.sql("SELECT content FROM sync_state"
                        + " WHERE pipeline_id = ? AND agent_id = ? AND entity_id = ? AND format = ?")
                .params(pipelineId, route.targetId(), route.partId(), FORMAT)
                .query(String.class)
                .optional()
                .map(json -> JSON.readValue(json, CopyRecord.class));
    }

    List<Entry> load(String pipelineId) {
        return jdbc.sql("SELECT agent_id, entity_id, format, content FROM sync_state WHERE pipeline_id = ?")
                .param(pipelineId)
                .query((row, number) -> {
                    requireKnown(row.getInt("format"));
                    return new Entry(row.getString("agent_id"), row.getString("entity_id"), row.getString("content"));
                })
                .list();
    }

    void save(Lease lease, String pipelineId, String agentId, String partId, Object content) {
        lease.require();
        int saved = jdbc.sql("INSERT INTO sync_state (pipeline_id, agent_id, entity_id, format, content)"
                        + " SELECT ?, ?, ?, ?, ? WHERE " + lease.sqlCondition()
                        + " ON CONFLICT (pipeline_id, agent_id, entity_id)"
                        + " DO UPDATE SET format = excluded.format, content = excluded.content")
                .params(pipelineId, agentId, partId, formatOf(content), JSON.writeValueAsString(content))
                .update();
        if (saved == 0) {
            throw Lease.lost().exception();
        }
    }

    void delete(Lease lease, String pipelineId, String agentId, String partId) {
        lease.require();
        jdbc.sql("DELETE FROM sync_state WHERE pipeline_id = ? AND agent_id = ? AND entity_id = ? AND "
                        + lease.sqlCondition())
                .params(pipelineId, agentId, partId)
                .update();
    }

    private static int formatOf(Object content) {
        return content instanceof Checkpoint checkpoint && checkpoint.owesWork() ? FORMAT_WITH_OWED_WORK : FORMAT;
    }

    private static void requireKnown(int format) {
        if (format > FORMAT_WITH_OWED_WORK) {
            throw new Problem(
                            Problem.Code.NOT_SUPPORTED,
                            "The pipeline's state is in format " + format + ", from a later Millrace.",
                            "Run the version of Millrace that wrote it, or a later one.")
                    .exception();
        }
    }

    record Entry(String agentId, String partId, String json) {
        <T> T as(Class<T> type) {
            return JSON.readValue(json, type);
        }
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
    @JsonSubTypes({
        @JsonSubTypes.Type(value = Progress.Copying.class, name = "copying"),
        @JsonSubTypes.Type(value = Progress.Copied.class, name = "copied"),
        @JsonSubTypes.Type(value = Progress.Parked.class, name = "parked"),
        @JsonSubTypes.Type(value = Progress.Following.class, name = "following")
    })
    private interface ProgressKinds {}
}
