package io.millrace.pipeline;

import java.util.List;
import java.util.Optional;

/** One source, its targets, and the entities that flow between them. */
public record Pipeline(String id, String name, String description, List<Agent> agents, List<Entity> entities) {
    public Pipeline {
        agents = List.copyOf(agents);
        entities = List.copyOf(entities);
    }

    public Pipeline withAgents(List<Agent> next) {
        return new Pipeline(id, name, description, next, entities);
    }

    public Pipeline withEntities(List<Entity> next) {
        return new Pipeline(id, name, description, agents, next);
    }

    public Optional<Agent> source() {
        return agents.stream().filter(agent -> agent.kind().isSource()).findFirst();
    }

    public List<Agent> targets() {
        return agents.stream().filter(agent -> !agent.kind().isSource()).toList();
    }
}
