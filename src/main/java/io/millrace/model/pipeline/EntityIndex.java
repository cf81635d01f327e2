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

/** Finds a pipeline's entities by id, or by a name that only one of them has. A default name may lack its schema. */
public final class EntityIndex {
    private final Map<String, Entity> byId = new HashMap<>();
    private final Map<String, List<Entity>> byName;
    private final Map<String, List<Entity>> byBareTable;
    private final Fix ifUnknown;

    public EntityIndex(Pipeline pipeline) {
        this(pipeline, Fix.of("{} to see its entities.", action(Action.LIST_ENTITIES)));
    }

    /** @param ifUnknown ends the fix for a name that no entity has */
    public EntityIndex(Pipeline pipeline, Fix ifUnknown) {
        this.ifUnknown = ifUnknown;
        pipeline.entities().stream()
                .filter(entity -> !entity.alias().isEmpty())
                .forEach(entity -> byId.put(entity.alias(), entity));
        pipeline.entities().forEach(entity -> byId.put(entity.id(), entity));
        byName = pipeline.entities().stream().collect(Collectors.groupingBy(Entity::name));
        byBareTable = pipeline.entities().stream()
                .collect(Collectors.groupingBy(entity -> entity.table().name()));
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
        List<Entity> ofTable = byBareTable.getOrDefault(idOrName, List.of());
        return withId(idOrName)
                .or(() -> named(idOrName))
                // An entity with a name of its own must not take the requests for a deleted one with the table's name.
                .or(() -> ofTable.size() == 1
                        ? Optional.of(ofTable.get(0)).filter(Entity::hasDefaultName)
                        : Optional.empty())
                .orElseThrow(() -> Refusal.notFound(
                        "The pipeline has no entity with the id or name " + Refusal.quote(idOrName) + ".",
                        didYouMean(ofTable.isEmpty() ? nearestTo(idOrName) : ofTable)
                                .then(ifUnknown)));
    }

    public Set<String> idsOf(Collection<String> idsOrNames) {
        return idsOrNames.stream().map(this::get).map(Entity::id).collect(Collectors.toSet());
    }

    private List<Entity> nearestTo(String typed) {
        return Refusal.nearest(typed, byName.keySet())
                .map(byName::get)
                .or(() -> Refusal.nearest(typed, byBareTable.keySet()).map(byBareTable::get))
                .orElse(List.of());
    }

    private static Fix didYouMean(List<Entity> entities) {
        return entities.isEmpty()
                ? Fix.NONE
                : Fix.of(entities.stream()
                        .map(Entity::name)
                        .distinct()
                        .sorted()
                        .limit(5)
                        .map(Refusal::quote)
                        .collect(Collectors.joining(" or ", "Did you mean ", "?")));
    }
}
