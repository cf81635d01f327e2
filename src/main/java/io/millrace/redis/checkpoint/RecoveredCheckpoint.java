package io.millrace.redis.checkpoint;

import io.millrace.redis.Checkpoint;
import io.millrace.redis.Progress;
import io.millrace.redis.TargetSession.Found;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The checkpoint that Redis has, once the outcome of its last batch has been decided.
 *
 * @param checkpoint null if Redis has none; its epoch is the highest that was seen
 */
public record RecoveredCheckpoint(@Nullable Checkpoint checkpoint, Found found) {

    /** Treats those parts as lost, so that they are copied again. */
    public RecoveredCheckpoint without(Set<String> partIds) {
        if (checkpoint == null
                || Collections.disjoint(partIds, checkpoint.parts().keySet())) {
            return this;
        }
        Map<String, Progress> kept = new HashMap<>(checkpoint.parts());
        kept.keySet().removeAll(partIds);
        return new RecoveredCheckpoint(
                new Checkpoint(checkpoint.epoch(), checkpoint.sequence(), checkpoint.home(), checkpoint.live(), kept),
                Found.BEHIND);
    }
}
