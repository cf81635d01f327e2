package io.millrace.source;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;

/** One kind of database. A Spring bean of this type is all that a new source has to register. */
public interface SourceConnector {
    AgentKind kind();

    /** Connects to nothing yet. */
    Source create(String pipelineId, Credentials credentials, SourceMemory memory);
}
