package io.millrace.model.pipeline;

import static io.millrace.model.problem.Fix.action;

import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Refusal;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds a pipeline's entities by id, or by a name that only one of them has. */
public final class EntityIndex {
    private final Map<String, Entity> byId = new HashMap<>();
    private final Map<String, List<Entity>> byName;

    public EntityIndex(Pipeline pipeline) {
        pipeline.entities().stream()
                .filter(entity -> !entity.alias().isEmpty())
                .forEach(entity -> byId.put(entity.alias(), entity));
        pipeline.entities().forEach(entity -> byId.put(entity.id(), entity));
        byName = pipeline.entities().stream().collect(Collectors.groupingBy(Entity::name));
    }

    public Optional<Entity> withId(String id) {
        return Optional.ofNullable(byId.get(id));
    }

    public Optional<Entity> named(String name) {
        List<Entity> named = byName.getOrDefault(name, List.of());
        if (named.size() > 1) {
            throw Refusal.conflict(
                    named.size() + " entities are named " + Refusal.quote(name) + ".",
                    "Use the id of the one that you mean: "
                            + named.stream().limit(20).map(Entity::id).collect(Collectors.joining(", ")) + ".");
        }
        return named.stream().findFirst();
    }

    public Entity get(String idOrName) {
        return withId(idOrName)
                .or(() -> named(idOrName))
                .orElseThrow(() -> Refusal.notFound(
                        "The pipeline has no entity with the id or name " + Refusal.quote(idOrName) + ".",
                        Refusal.nearest(idOrName, byName.keySet())
                                .map(name -> Fix.of("Did you mean '" + name + "'?"))
                                .orElse(Fix.NONE)
                                .then("{} to see its entities.", action(Action.LIST_ENTITIES))));
    }

    public Set<String> idsOf(Collection<String> idsOrNames) {
        return idsOrNames.stream().map(this::get).map(Entity::id).collect(Collectors.toSet());
    }
}
