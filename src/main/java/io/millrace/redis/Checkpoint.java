package io.millrace.redis;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.model.change.Position;
import java.util.HashMap;
import java.util.Map;

/**
 * What one target has of one pipeline.
 *
 * @param epoch rises with each session, which fences the sessions before it
 * @param sequence rises with each batch
 * @param home which Redis this speaks for, and whether the true checkpoint is there or in the store; only a target reads it
 * @param parts by id; a part that the target has nothing of is absent
 */
public record Checkpoint(
        long epoch,
        long sequence,
        String home,
        Position live,
        @JsonProperty("entities") Map<String, Progress> parts) {
    public Checkpoint {
        parts = Map.copyOf(parts);
    }

    /** The checkpoint once Redis has that batch. */
    public Checkpoint after(Batch batch) {
        Map<String, Progress> next = parts;
        if (!batch.progress().isEmpty() || !batch.forgotten().isEmpty()) {
            next = new HashMap<>(parts);
            next.putAll(batch.progress());
            next.keySet().removeAll(batch.forgotten());
        }
        return new Checkpoint(epoch, sequence + 1, home, batch.live(), next);
    }
}
