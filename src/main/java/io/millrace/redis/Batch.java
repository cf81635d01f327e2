package io.millrace.redis;

import io.millrace.model.change.Position;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The commands that are sent to Redis together, with the change that they make to the checkpoint.
 *
 * @param live the live position after the batch
 * @param progress the new progress of each part whose progress changes
 * @param forgotten the ids of the parts that leave the checkpoint
 * @param fallback for each part with commands here, the progress that holds if those commands fail
 */
public record Batch(
        CommandBuffer commands,
        Position live,
        Map<String, Progress> progress,
        Set<String> forgotten,
        Map<String, Progress> fallback) {
    /** Returns the id of the copy that the part's commands in this batch build on. */
    public long copyId(String partId) {
        return Objects.requireNonNull(
                        progress.getOrDefault(partId, fallback.get(partId)), "A part with commands has a fallback")
                .copyId();
    }
}
