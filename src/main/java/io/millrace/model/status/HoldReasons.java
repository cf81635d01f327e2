package io.millrace.model.status;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Explains why entities that were told to run are shown as held.
 *
 * @param maintenanceSince null outside maintenance
 * @param paused the ids of those that go on when maintenance ends
 * @param awaited by entity id, the names of the entities whose snapshots it waits for
 */
public record HoldReasons(@Nullable Instant maintenanceSince, Set<String> paused, Map<String, List<String>> awaited) {

    public boolean inMaintenance() {
        return maintenanceSince != null;
    }

    public boolean isPaused(String entityId) {
        return paused.contains(entityId);
    }

    public List<String> waitingFor(String entityId) {
        return awaited.getOrDefault(entityId, List.of());
    }
}
