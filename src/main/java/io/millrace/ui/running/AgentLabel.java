package io.millrace.ui.running;

import io.millrace.model.pipeline.Agent;

/** What the pages call an agent. */
final class AgentLabel {
    private AgentLabel() {}

    static String of(Agent agent) {
        String kind = switch (agent.kind()) {
            case POSTGRESQL -> "PostgreSQL";
            case MYSQL -> "MySQL";
            case MARIADB -> "MariaDB";
            case MONGODB -> "MongoDB";
            case REDIS -> "Redis";
            case REDIS_STREAMS -> "Redis Streams";
        };
        return agent.userTag().isEmpty() ? kind : kind + " (" + agent.userTag() + ")";
    }
}
