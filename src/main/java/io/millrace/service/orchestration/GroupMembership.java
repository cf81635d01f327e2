package io.millrace.service.orchestration;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Refusal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A pipeline's groups, and which entity is in which.
 *
 * @param own all but the default group
 * @param groupIds by entity id, for those outside the default group
 */
public record GroupMembership(List<Group> own, Map<String, String> groupIds) {

    /** Returns all groups, the default one first. */
    public List<Group> all() {
        return Stream.concat(Stream.of(Group.DEFAULT), own.stream()).toList();
    }

    public String groupIdOf(String entityId) {
        return groupIds.getOrDefault(entityId, Group.DEFAULT.id());
    }

    public Group groupOf(String entityId) {
        return get(groupIdOf(entityId));
    }

    public List<Entity> members(Pipeline pipeline, Group group) {
        return pipeline.entities().stream()
                .filter(entity -> groupIdOf(entity.id()).equals(group.id()))
                .toList();
    }

    /** Returns the group with that id or name, or throws a {@code NOT_FOUND} problem. */
    public Group get(String idOrName) {
        return all().stream()
                .filter(group -> group.id().equals(idOrName))
                .findFirst()
                .or(() -> named(idOrName))
                .orElseThrow(() -> Refusal.notFound(
                        "The pipeline has no group with the id or name " + Refusal.quote(idOrName) + ".",
                        Refusal.suggest(
                                idOrName,
                                all().stream()
                                        .map(group -> group.isDefault() ? group.id() : group.name())
                                        .toList())));
    }

    Optional<Group> named(String name) {
        return all().stream().filter(group -> group.name().equals(name)).findFirst();
    }
}
