package io.millrace.source.mongodb;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.source.Source;
import io.millrace.source.SourceConnector;
import io.millrace.source.SourceMemory;
import org.springframework.stereotype.Component;

/** Creates the sources that read a replica set of MongoDB 6.0 or later. */
@Component
public final class MongoConnector implements SourceConnector {
    @Override
    public AgentKind kind() {
        return AgentKind.MONGODB;
    }

    @Override
    public Source create(String pipelineId, Credentials credentials, SourceMemory memory) {
        return new MongoSource(credentials, memory);
    }
}
