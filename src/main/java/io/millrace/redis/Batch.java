package io.millrace.redis;

import io.millrace.model.change.Position;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Commands, and what they do to the checkpoint.
 *
 * @param live the live position afterwards
 * @param progress the entities whose progress changes
 * @param forgotten the entities that leave the checkpoint
 * @param fallback for each entity with commands here, its progress should those commands turn out to have failed
 */
public record Batch(
        CommandBuffer commands,
        Position live,
        Map<String, Progress> progress,
        Set<String> forgotten,
        Map<String, Progress> fallback) {
    /** The copy that an entity's commands here build on. */
    public long copyId(String partId) {
        return Objects.requireNonNull(
                        progress.getOrDefault(partId, fallback.get(partId)), "An entity with commands has a fallback")
                .copyId();
    }
}
