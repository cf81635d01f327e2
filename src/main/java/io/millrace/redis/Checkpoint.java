package io.millrace.redis;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.model.change.Position;
import java.util.HashMap;
import java.util.Map;

/**
 * Records how far one target has got with one pipeline.
 *
 * @param epoch rises with each session, which fences off the sessions before it
 * @param sequence rises with each batch
 * @param home names the Redis that this belongs to, and says whether Redis or the store has the authoritative
 *     checkpoint; only a {@link Target} reads it
 * @param parts the progress of each part by its id; a part of which the target has nothing is absent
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

    public boolean owesWork() {
        return parts.values().stream().anyMatch(progress -> progress.owed() != null);
    }

    /** Returns the checkpoint that holds once Redis has that batch. */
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
