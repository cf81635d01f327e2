package io.millrace.ui.running;

import io.millrace.model.pipeline.Agent;

/** What the pages call an agent. */
final class AgentLabel {
    private AgentLabel() {}

    static String of(Agent agent) {
        String kind = agent.kind().title();
        return agent.userTag().isEmpty() ? kind : kind + " (" + agent.userTag() + ")";
    }
}
