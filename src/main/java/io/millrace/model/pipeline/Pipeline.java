package io.millrace.model.pipeline;

import static io.millrace.model.problem.Fix.action;

import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Refusal;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * One source, its targets, and the entities that flow between them.
 *
 * @param variables what {@code ${name}} stands for in the outputs' templates
 */
public record Pipeline(
        String id,
        String name,
        String description,
        List<Agent> agents,
        List<Entity> entities,
        Map<String, String> variables) {
    private static final int MAX_ENTITIES = 5000;

    /** Refuses more entities than a pipeline may have. */
    public static void checkEntityCount(int entities) {
        if (entities > MAX_ENTITIES) {
            throw Refusal.invalid(
                    "A pipeline takes at most " + MAX_ENTITIES + " entities.",
                    "Spread the tables over several pipelines.");
        }
    }

    public Pipeline {
        agents = List.copyOf(agents);
        entities = List.copyOf(entities);
        variables = Collections.unmodifiableMap(new TreeMap<>(variables));
    }

    public Pipeline withAgents(List<Agent> next) {
        return new Pipeline(id, name, description, next, entities, variables);
    }

    public Pipeline withEntities(List<Entity> next) {
        return new Pipeline(id, name, description, agents, next, variables);
    }

    /** With {@code changed} in place of the entity that has its id. */
    public Pipeline replacing(Entity changed) {
        return withEntities(entities.stream()
                .map(entity -> entity.id().equals(changed.id()) ? changed : entity)
                .toList());
    }

    /** With {@code changed} in place of the agent that has its id. */
    public Pipeline replacing(Agent changed) {
        return withAgents(agents.stream()
                .map(agent -> agent.id().equals(changed.id()) ? changed : agent)
                .toList());
    }

    /** Throws a problem of the kind {@code NOT_FOUND} if there is none. */
    public Agent agent(String agentId) {
        return agents.stream()
                .filter(agent -> agent.id().equals(agentId))
                .findFirst()
                .orElseThrow(() -> Refusal.notFound(
                        "The pipeline has no agent with the id " + Refusal.quote(agentId) + ".",
                        Fix.of("{} to see its agents.", action(Action.LIST_AGENTS, id))));
    }

    public Optional<Agent> source() {
        return agents.stream().filter(agent -> agent.kind().isSource()).findFirst();
    }

    public List<Agent> targets() {
        return agents.stream().filter(agent -> !agent.kind().isSource()).toList();
    }
}
