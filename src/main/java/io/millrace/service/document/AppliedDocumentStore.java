package io.millrace.service.document;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.model.problem.Problem;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** The table {@code pipeline_documents}. A row is written only under its pipeline's lock. */
@Component
final class AppliedDocumentStore implements PipelineFiles {
    private static final int FORMAT = 1;

    private final JdbcClient jdbc;

    AppliedDocumentStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    record Row(DocumentOrigin origin, AppliedDocument applied) {}

    /** Returns the pipeline's row, or an empty one if no document was applied. */
    Row of(String pipelineId) {
        return jdbc.sql("SELECT * FROM pipeline_documents WHERE pipeline_id = ?")
                .param(pipelineId)
                .query((row, number) -> new Row(origin(row), applied(row)))
                .optional()
                .orElse(new Row(new DocumentOrigin(pipelineId, "", "", false), AppliedDocument.NONE));
    }

    /** Returns the origins of the pipelines that files define, by pipeline id. */
    Map<String, DocumentOrigin> ofFiles() {
        return jdbc.sql("""
                        SELECT pipeline_id, file, fingerprint, gone FROM pipeline_documents
                        JOIN pipelines ON id = pipeline_id WHERE file <> ''""").query((row, number) -> origin(row)).list().stream()
                .collect(Collectors.toMap(DocumentOrigin::pipelineId, origin -> origin));
    }

    @Override
    public Optional<Origin> originOf(String pipelineId) {
        return jdbc.sql("""
                        SELECT file, gone FROM pipeline_documents JOIN pipelines ON id = pipeline_id
                        WHERE pipeline_id = ? AND file <> ''""")
                .param(pipelineId)
                .query((row, number) -> new Origin(row.getString("file"), row.getBoolean("gone")))
                .optional();
    }

    /** Returns the ids of the pipelines that follow new tables. */
    List<String> following() {
        return jdbc.sql("""
                        SELECT pipeline_id FROM pipeline_documents JOIN pipelines ON id = pipeline_id
                        WHERE follows ORDER BY pipeline_id""").query((row, number) -> row.getString(1)).list();
    }

    /**
     * Returns the tables that earlier pipelines may have written and that a file's new pipeline takes over. Such a
     * pipeline is deleted, is gone or was in the same file, and had the same id or the same database.
     */
    Set<TableName> tablesOfFormerPipelines(String pipelineId, Path file, String database) {
        return jdbc
                .sql("""
                        SELECT * FROM pipeline_documents
                        WHERE file <> '' AND (gone OR file = ? OR pipeline_id NOT IN (SELECT id FROM pipelines))""")
                .param(file.toString())
                .query((row, number) -> new Row(origin(row), applied(row)))
                .list()
                .stream()
                .filter(row -> row.origin().pipelineId().equals(pipelineId)
                        || row.applied().database().equals(database))
                .flatMap(row -> Stream.concat(row.applied().tables().stream(), row.applied().retired().stream()))
                .collect(Collectors.toSet());
    }

    void save(DocumentOrigin origin, AppliedDocument applied) {
        boolean follows = !origin.gone() && !applied.followed().isEmpty();
        jdbc.sql("""
                        INSERT INTO pipeline_documents (pipeline_id, file, fingerprint, gone, follows, format, content)
                        VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (pipeline_id) DO UPDATE SET file = excluded.file,
                            fingerprint = excluded.fingerprint, gone = excluded.gone, follows = excluded.follows,
                            format = excluded.format, content = excluded.content""")
                .params(
                        origin.pipelineId(),
                        origin.file(),
                        origin.fingerprint(),
                        origin.gone(),
                        follows,
                        FORMAT,
                        JsonMapper.shared().writeValueAsString(applied))
                .update();
    }

    /**
     * Deletes the rows of deleted pipelines. Those of files stay, since only a file's pipeline can come back under its
     * id.
     */
    void forgetDeleted() {
        jdbc.sql("DELETE FROM pipeline_documents WHERE file = '' AND pipeline_id NOT IN (SELECT id FROM pipelines)")
                .update();
    }

    private static DocumentOrigin origin(ResultSet row) throws SQLException {
        return new DocumentOrigin(
                row.getString("pipeline_id"),
                row.getString("file"),
                row.getString("fingerprint"),
                row.getBoolean("gone"));
    }

    private static AppliedDocument applied(ResultSet row) throws SQLException {
        if (row.getInt("format") != FORMAT) {
            throw new Problem(
                            Problem.Code.NOT_SUPPORTED,
                            "A later Millrace applied this pipeline's document.",
                            "Run that version of Millrace, or a later one.")
                    .exception();
        }
        return JsonMapper.shared().readValue(row.getString("content"), AppliedDocument.class);
    }
}
