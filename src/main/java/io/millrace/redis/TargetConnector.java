package io.millrace.redis;

import io.millrace.model.pipeline.Agent;
import io.millrace.store.Lease;

/** Creates targets, which share its I/O threads. */
public interface TargetConnector {
    /**
     * Creates a target for an agent that has credentials, without connecting yet.
     *
     * @param lease once it is lost, the target sends nothing more
     */
    Target create(String pipelineId, Agent agent, Lease lease);

    default Target create(String pipelineId, Agent agent) {
        return create(pipelineId, agent, Lease.UNCONTESTED);
    }
}
