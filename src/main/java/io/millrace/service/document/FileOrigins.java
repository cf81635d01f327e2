package io.millrace.service.document;

import io.millrace.model.pipeline.PipelineFiles;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

@Component
final class FileOrigins implements PipelineFiles {
    private final JdbcClient jdbc;

    FileOrigins(JdbcClient jdbc) {
        this.jdbc = jdbc;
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
}
