package io.millrace.service.orchestration;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.EntityIndex;
import io.millrace.model.pipeline.Pipeline;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The entities that a command is for. Only {@link All} means the whole pipeline; an empty list selects nothing. */
public sealed interface Selection {

    /** Reads what a user has named: entities take precedence over groups, and naming neither means all entities. */
    static Selection named(List<String> entities, List<String> groups) {
        if (!entities.isEmpty()) {
            return new Entities(entities);
        }
        return groups.isEmpty() ? new All() : new Groups(groups);
    }

    static Selection of(List<Entity> entities) {
        return new Entities(entities.stream().map(Entity::id).toList());
    }

    /** Returns the ids or names as they were given. */
    List<String> names();

    /** Returns the ids of the selected entities, and refuses a name that the pipeline does not have. */
    Set<String> resolve(Pipeline pipeline, GroupMembership membership);

    private static Set<String> ids(Stream<Entity> entities) {
        return entities.map(Entity::id).collect(Collectors.toSet());
    }

    record All() implements Selection {
        @Override
        public List<String> names() {
            return List.of();
        }

        @Override
        public Set<String> resolve(Pipeline pipeline, GroupMembership membership) {
            return ids(pipeline.entities().stream());
        }
    }

    record Entities(List<String> names) implements Selection {
        @Override
        public Set<String> resolve(Pipeline pipeline, GroupMembership membership) {
            return new EntityIndex(pipeline).idsOf(names);
        }
    }

    record Groups(List<String> names) implements Selection {
        @Override
        public Set<String> resolve(Pipeline pipeline, GroupMembership membership) {
            return ids(names.stream().flatMap(name -> membership.members(pipeline, membership.get(name)).stream()));
        }
    }
}
