package io.millrace.service;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.status.Notifier;
import io.millrace.store.PipelineStore;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/** What a structured log line says about its subject, under the names of the metrics' labels. */
final class LogFields {
    private LogFields() {}

    static Map<String, String> of(Notifier.Subject subject, PipelineStore store) {
        Map<String, String> fields = new LinkedHashMap<>();
        fields.put("pipeline_id", subject.pipelineId());
        fields.put("agent_id", subject.agentId());
        fields.put("entity_id", subject.entityId());
        try {
            store.find(subject.pipelineId()).ifPresent(pipeline -> addNames(pipeline, subject, fields));
        } catch (DataAccessException | TransactionException storeIsAway) {
            // The ids must do: this line may be the one that says so.
        }
        fields.values().removeIf(String::isEmpty);
        return fields;
    }

    private static void addNames(Pipeline pipeline, Notifier.Subject subject, Map<String, String> fields) {
        fields.put("pipeline", pipeline.name());
        pipeline.entities().stream()
                .filter(entity -> entity.id().equals(subject.entityId()))
                .forEach(entity -> fields.put("entity", entity.name()));
    }
}
