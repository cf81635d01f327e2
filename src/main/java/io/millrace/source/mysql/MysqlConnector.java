package io.millrace.source.mysql;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.source.Source;
import io.millrace.source.SourceConnector;
import io.millrace.source.SourceMemory;
import io.millrace.source.mysql.flavor.MysqlFlavor;
import org.springframework.stereotype.Component;

/** MySQL 8.0 and later. */
@Component
public final class MysqlConnector implements SourceConnector {
    @Override
    public AgentKind kind() {
        return AgentKind.MYSQL;
    }

    @Override
    public Source create(String pipelineId, Credentials credentials, SourceMemory memory) {
        return MysqlSource.create(new MysqlFlavor(), credentials, memory);
    }
}
