package io.millrace.target;

import io.millrace.pipeline.Agent;

/** Makes targets, which share its threads. */
public interface TargetConnector {
    /** Connects to nothing yet. The agent has credentials. */
    Target create(String pipelineId, Agent agent);
}
