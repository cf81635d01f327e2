package io.millrace.redis;

import io.millrace.model.pipeline.Agent;
import io.millrace.store.Lease;

/** Makes targets, which share its threads. */
public interface TargetConnector {
    /**
     * Connects to nothing yet. The agent has credentials.
     *
     * @param lease once it is lost, the target sends nothing more
     */
    Target create(String pipelineId, Agent agent, Lease lease);

    default Target create(String pipelineId, Agent agent) {
        return create(pipelineId, agent, Lease.UNCONTESTED);
    }
}
