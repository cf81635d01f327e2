package io.millrace.engine.replica;

import io.millrace.store.Lease;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * Reads and writes the table {@code pipeline_runs}, which has each pipeline's published status and the folder of its
 * journal. Only the holder of a pipeline's lease can change the pipeline's row.
 */
@Component
public class PipelineRunStore {
    private final JdbcClient jdbc;

    public PipelineRunStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    /** Returns the id of the data folder that has each pipeline's journal. */
    public Map<String, String> journalFolders() {
        Map<String, String> folders = new HashMap<>();
        jdbc.sql("SELECT pipeline_id, folder_id FROM pipeline_runs").query(row -> {
            folders.put(row.getString(1), row.getString(2));
        });
        return folders;
    }

    void setJournalFolder(String pipelineId, String folderId, Lease lease) {
        int saved = jdbc.sql(
                        "INSERT INTO pipeline_runs (pipeline_id, folder_id) SELECT ?, ? WHERE " + lease.sqlCondition()
                                + " ON CONFLICT (pipeline_id) DO UPDATE SET folder_id = excluded.folder_id")
                .params(pipelineId, folderId)
                .update();
        if (saved == 0) {
            throw Lease.lost().exception();
        }
    }

    public void publish(String pipelineId, int format, String status, Lease lease) {
        jdbc.sql("UPDATE pipeline_runs SET stamp = ?, format = ?, status = ? WHERE pipeline_id = ? AND "
                        + lease.sqlCondition())
                .params(UUID.randomUUID().toString(), format, status, pipelineId)
                .update();
    }

    /** Returns the published status if it is in the given format and its stamp differs from the known one. */
    public Optional<Published> statusSince(String pipelineId, int format, String knownStamp) {
        return jdbc.sql("SELECT stamp, status FROM pipeline_runs WHERE pipeline_id = ? AND format = ? AND stamp <> ?")
                .params(pipelineId, format, knownStamp)
                .query((row, index) -> new Published(row.getString(1), row.getString(2)))
                .optional();
    }

    void forget(String pipelineId, Lease lease) {
        jdbc.sql("DELETE FROM pipeline_runs WHERE pipeline_id = ? AND " + lease.sqlCondition())
                .param(pipelineId)
                .update();
    }

    public record Published(String stamp, String status) {}
}
