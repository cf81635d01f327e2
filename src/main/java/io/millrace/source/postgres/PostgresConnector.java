package io.millrace.source.postgres;

import io.millrace.model.change.RowLimit;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.source.Source;
import io.millrace.source.SourceConnector;
import io.millrace.source.SourceMemory;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** PostgreSQL 14 and later. */
@Component
public final class PostgresConnector implements SourceConnector {
    private final Duration takeoverTime;

    /** @param takeoverTime how long another service's slot must be unread before this service takes it over */
    public PostgresConnector(@Value("${millrace.takeover-time:60s}") Duration takeoverTime) {
        this.takeoverTime = takeoverTime;
    }

    @Override
    public AgentKind kind() {
        return AgentKind.POSTGRESQL;
    }

    @Override
    public Source create(String pipelineId, Credentials credentials, SourceMemory memory) {
        return new PostgresSource(
                pipelineId, credentials, memory, RowLimit.ofHeap().bytes(), takeoverTime);
    }
}
