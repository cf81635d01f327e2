package io.millrace.redis;

import io.millrace.model.change.Position;
import java.util.HashMap;
import java.util.Map;

/**
 * What one target has of one pipeline.
 *
 * @param epoch rises with each session, which fences the sessions before it
 * @param sequence rises with each batch
 * @param home which Redis this speaks for, and whether the true checkpoint is there or in the store; only a target reads it
 * @param entities by id; an entity that the target has nothing of is absent
 */
public record Checkpoint(long epoch, long sequence, String home, Position live, Map<String, Progress> entities) {
    public Checkpoint {
        entities = Map.copyOf(entities);
    }

    /** The checkpoint once Redis has that batch. */
    public Checkpoint after(Batch batch) {
        Map<String, Progress> next = entities;
        if (!batch.progress().isEmpty() || !batch.forgotten().isEmpty()) {
            next = new HashMap<>(entities);
            next.putAll(batch.progress());
            next.keySet().removeAll(batch.forgotten());
        }
        return new Checkpoint(epoch, sequence + 1, home, batch.live(), next);
    }
}
