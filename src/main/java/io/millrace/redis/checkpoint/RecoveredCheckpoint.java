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
 * What Redis has, with its doubts settled.
 *
 * @param checkpoint null if it has none; its epoch is the highest seen
 */
public record RecoveredCheckpoint(@Nullable Checkpoint checkpoint, Found found) {

    /** As if Redis had lost those entities, which are then copied again. */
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
