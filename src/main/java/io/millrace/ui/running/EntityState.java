package io.millrace.ui.running;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.status.EntityStatus;
import io.millrace.model.status.HoldReasons;
import io.millrace.service.orchestration.Group;
import io.millrace.service.orchestration.GroupMembership;
import java.util.Comparator;
import java.util.List;

/**
 * An entity's status, with what its group and its chain add.
 *
 * @param group empty for the default one
 * @param waitingFor the entities whose copies come first
 */
record EntityState(EntityStatus status, Health health, String group, List<String> waitingFor) {
    static List<EntityState> of(List<EntityStatus> entities, HoldReasons holdReasons, GroupMembership membership) {
        return entities.stream()
                .map(status -> {
                    Entity entity = status.entity();
                    Group group = membership.groupOf(entity.id());
                    return new EntityState(
                            status,
                            status.routes().stream()
                                    .map(route -> Health.of(entity, route, holdReasons))
                                    .min(Comparator.naturalOrder())
                                    .orElseThrow(),
                            group.isDefault() ? "" : group.name(),
                            holdReasons.waitingFor(entity.id()));
                })
                .toList();
    }

    Entity entity() {
        return status.entity();
    }
}
