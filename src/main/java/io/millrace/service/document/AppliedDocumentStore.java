package io.millrace.service.document;

import io.millrace.model.change.TableName;
import io.millrace.model.problem.Problem;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** The table {@code pipeline_documents}. A row is written only under its pipeline's lock. */
@Component
final class AppliedDocumentStore {
    private static final int FORMAT = 1;

    private final JdbcClient jdbc;

    AppliedDocumentStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    record Row(DocumentOrigin provenance, AppliedDocument applied) {}

    /** An empty one if no document was applied. */
    Row of(String pipelineId) {
        return jdbc.sql("SELECT * FROM pipeline_documents WHERE pipeline_id = ?")
                .param(pipelineId)
                .query((row, number) -> new Row(provenance(row), applied(row)))
                .optional()
                .orElse(new Row(new DocumentOrigin(pipelineId, "", "", false), AppliedDocument.NONE));
    }

    /** Those of the files' pipelines, by id. */
    Map<String, DocumentOrigin> ofFiles() {
        return jdbc.sql("""
                        SELECT pipeline_id, file, fingerprint, gone FROM pipeline_documents
                        JOIN pipelines ON id = pipeline_id WHERE file <> ''""").query((row, number) -> provenance(row)).list().stream()
                .collect(Collectors.toMap(DocumentOrigin::pipelineId, provenance -> provenance));
    }

    /** The ids of the pipelines that follow new tables. */
    List<String> following() {
        return jdbc.sql("""
                        SELECT pipeline_id FROM pipeline_documents JOIN pipelines ON id = pipeline_id
                        WHERE follows ORDER BY pipeline_id""").query((row, number) -> row.getString(1)).list();
    }

    /**
     * What a file's new pipeline may have written in a former life: under that id, or on that database under a name that
     * is deleted, is gone, or was until now in the same file.
     */
    Set<TableName> tablesOfFormerLives(String pipelineId, Path file, String database) {
        return jdbc
                .sql("""
                        SELECT * FROM pipeline_documents
                        WHERE file <> '' AND (gone OR file = ? OR pipeline_id NOT IN (SELECT id FROM pipelines))""")
                .param(file.toString())
                .query((row, number) -> new Row(provenance(row), applied(row)))
                .list()
                .stream()
                .filter(row -> row.provenance().pipelineId().equals(pipelineId)
                        || row.applied().database().equals(database))
                .flatMap(row -> Stream.concat(row.applied().tables().stream(), row.applied().retired().stream()))
                .collect(Collectors.toSet());
    }

    void save(DocumentOrigin provenance, AppliedDocument applied) {
        boolean follows = !provenance.gone() && !applied.followed().isEmpty();
        jdbc.sql("""
                        INSERT INTO pipeline_documents (pipeline_id, file, fingerprint, gone, follows, format, content)
                        VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (pipeline_id) DO UPDATE SET file = excluded.file,
                            fingerprint = excluded.fingerprint, gone = excluded.gone, follows = excluded.follows,
                            format = excluded.format, content = excluded.content""")
                .params(
                        provenance.pipelineId(),
                        provenance.file(),
                        provenance.fingerprint(),
                        provenance.gone(),
                        follows,
                        FORMAT,
                        JsonMapper.shared().writeValueAsString(applied))
                .update();
    }

    /** The id of a pipeline that was not a file's never comes again. */
    void forgetDeleted() {
        jdbc.sql("DELETE FROM pipeline_documents WHERE file = '' AND pipeline_id NOT IN (SELECT id FROM pipelines)")
                .update();
    }

    private static DocumentOrigin provenance(ResultSet row) throws SQLException {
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
