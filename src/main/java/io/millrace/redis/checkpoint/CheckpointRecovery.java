package io.millrace.redis.checkpoint;

import io.millrace.model.change.Position;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.Progress;
import io.millrace.redis.TargetSession.Found;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides where a new session starts, from what Redis has and what the caller remembers.
 *
 * @param refused the entities whose commands failed in the batch after the remembered one
 * @param address names this Redis, so that a remembered checkpoint is never taken for that of another
 */
public record CheckpointRecovery(@Nullable Checkpoint remembered, Set<String> refused, String address) {
    private static final String IN_REDIS = "redis ";
    private static final String IN_STORE = "store ";
    private static final Checkpoint EMPTY = new Checkpoint(0, 0, "", Position.START, Map.of());

    /** Whether the last session kept its checkpoint in Redis. */
    public boolean wasInRedis() {
        return remembered != null && !remembered.home().startsWith(IN_STORE);
    }

    /** @param mayHold whether a stream may have been given the batch's entries */
    public RecoveredCheckpoint judge(@Nullable StoredCheckpoint stored, Predicate<UnconfirmedBatch> mayHold) {
        if (stored == null) {
            return new RecoveredCheckpoint(null, compare(null));
        }
        // A later batch of the same session ran only because this one had succeeded.
        boolean verified = remembered != null
                && remembered.epoch() == stored.stamp().epoch()
                && remembered.sequence() >= stored.stamp().sequence();
        return new RecoveredCheckpoint(verified ? stored.checkpoint() : settle(stored, mayHold), compare(stored));
    }

    Found compare(@Nullable StoredCheckpoint stored) {
        if (remembered == null) {
            return Found.INTACT;
        }
        if (stored == null) {
            return Found.LOST;
        }
        if (stored.stamp().isBefore(CheckpointVersion.of(remembered))) {
            return Found.BEHIND;
        }
        return stored.stamp().epoch() > remembered.epoch() ? stored.found() : Found.INTACT;
    }

    /**
     * Nobody may have seen the last batch's replies. A mirror writes it again, which does no harm. A stream must not, and
     * its entries can only have failed all together, on a key of another type: had they succeeded, it would show.
     */
    Checkpoint settle(StoredCheckpoint stored, Predicate<UnconfirmedBatch> mayHold) {
        Checkpoint checkpoint = stored.checkpoint();
        // A refusal that aborted its transaction says nothing about the batch that Redis has.
        boolean repliesSeen = remembered != null
                && stored.stamp().equals(new CheckpointVersion(remembered.epoch(), remembered.sequence() + 1));
        Map<String, Progress> entities = new HashMap<>(checkpoint.parts());
        for (UnconfirmedBatch doubt : stored.doubts()) {
            if (doubt.stream().isEmpty() || (repliesSeen && refused.contains(doubt.partId())) || !mayHold.test(doubt)) {
                entities.put(doubt.partId(), doubt.fallback());
            }
        }
        return new Checkpoint(checkpoint.epoch(), checkpoint.sequence(), "", checkpoint.live(), entities);
    }

    /** The checkpoint that a session claims in Redis. */
    public StoredCheckpoint inRedis(RecoveredCheckpoint finds) {
        return start(finds, IN_REDIS + address);
    }

    /** @param finds null if Redis was not asked */
    public StoredCheckpoint inStore(@Nullable RecoveredCheckpoint finds) {
        if (finds != null) {
            return start(finds, IN_STORE + address);
        }
        boolean sameRedis = remembered == null || remembered.home().equals(IN_REDIS + address);
        return start(
                sameRedis
                        ? new RecoveredCheckpoint(remembered, Found.INTACT)
                        : new RecoveredCheckpoint(null, Found.LOST),
                IN_STORE + address);
    }

    private StoredCheckpoint start(RecoveredCheckpoint finds, String home) {
        Checkpoint inRedis = finds.checkpoint();
        Checkpoint base = inRedis == null ? EMPTY : inRedis;
        Found found = finds.found();
        long epoch = Math.max(base.epoch(), remembered == null ? 0 : remembered.epoch()) + 1;
        if (remembered != null && !wasInRedis() && !continues(base, remembered)) {
            // The store holds the truth; whatever Redis has is left over from before.
            boolean sameRedis = remembered.home().equals(IN_STORE + address);
            base = sameRedis ? remembered : EMPTY;
            found = sameRedis ? Found.INTACT : Found.LOST;
        }
        return new StoredCheckpoint(
                new Checkpoint(epoch, base.sequence(), home, base.live(), base.parts()), List.of(), found, Map.of());
    }

    /** Whether Redis took over from that checkpoint, and the caller died before it had saved the news. */
    private static boolean continues(Checkpoint inRedis, Checkpoint inStore) {
        return inRedis.epoch() > inStore.epoch() && inRedis.sequence() >= inStore.sequence();
    }
}
