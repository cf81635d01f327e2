package io.millrace.source.mysql;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.source.Source;
import io.millrace.source.SourceConnector;
import io.millrace.source.SourceMemory;
import io.millrace.source.mysql.flavor.MariadbFlavor;
import org.springframework.stereotype.Component;

/** MariaDB 10.11 and later. */
@Component
public final class MariadbConnector implements SourceConnector {
    @Override
    public AgentKind kind() {
        return AgentKind.MARIADB;
    }

    @Override
    public Source create(String pipelineId, Credentials credentials, SourceMemory memory) {
        return MysqlSource.create(new MariadbFlavor(), credentials, memory);
    }
}
