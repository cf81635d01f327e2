package io.millrace.service.orchestration;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Reads and writes the table {@code chain_links}. */
@Component
final class ChainStore {

    private final JdbcClient jdbc;

    ChainStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    ChainGraph read(String pipelineId) {
        Map<String, Set<String>> links = new HashMap<>();
        jdbc.sql("SELECT entity_id, after_id FROM chain_links WHERE pipeline_id = ?")
                .param(pipelineId)
                .query(row -> {
                    links.computeIfAbsent(row.getString("entity_id"), id -> new HashSet<>())
                            .add(row.getString("after_id"));
                });
        return new ChainGraph(links);
    }

    void save(String pipelineId, String entityId, Set<String> after) {
        jdbc.sql("DELETE FROM chain_links WHERE pipeline_id = ? AND entity_id = ?")
                .params(pipelineId, entityId)
                .update();
        for (String earlier : after) {
            jdbc.sql("INSERT INTO chain_links (pipeline_id, entity_id, after_id) VALUES (?, ?, ?)")
                    .params(pipelineId, entityId, earlier)
                    .update();
        }
    }
}
