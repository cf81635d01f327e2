package io.millrace.redis.checkpoint;

import io.millrace.model.change.Position;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.Progress;
import io.millrace.redis.TargetSession.Found;
import io.millrace.redis.checkpoint.StoredCheckpoint.UnconfirmedBatch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which checkpoint a new session starts from, given what Redis has and what the caller remembers.
 *
 * @param refused the parts whose commands failed in the batch after the remembered one
 * @param address names this Redis, so that a checkpoint remembered from another one is never trusted
 */
public record CheckpointRecovery(@Nullable Checkpoint remembered, Set<String> refused, String address) {
    private static final String IN_REDIS = "redis ";
    private static final String IN_STORE = "store ";
    private static final Checkpoint EMPTY = new Checkpoint(0, 0, "", Position.START, Map.of());

    public boolean wasInRedis() {
        return remembered != null && !remembered.home().startsWith(IN_STORE);
    }

    /** @param mayHaveReached says whether a stream may have received the entries of the last batch */
    public RecoveredCheckpoint recover(@Nullable StoredCheckpoint stored, Predicate<UnconfirmedBatch> mayHaveReached) {
        if (stored == null) {
            return new RecoveredCheckpoint(null, compare(null));
        }
        // The stored batch is known to have succeeded if the caller remembers it, or a later one of its session.
        boolean verified = remembered != null
                && remembered.epoch() == stored.version().epoch()
                && remembered.sequence() >= stored.version().sequence();
        return new RecoveredCheckpoint(
                verified ? stored.checkpoint() : settle(stored, mayHaveReached), compare(stored));
    }

    Found compare(@Nullable StoredCheckpoint stored) {
        if (remembered == null) {
            return Found.INTACT;
        }
        if (stored == null) {
            return Found.LOST;
        }
        if (stored.version().isBefore(CheckpointVersion.of(remembered))) {
            return Found.BEHIND;
        }
        return stored.version().epoch() > remembered.epoch() ? stored.found() : Found.INTACT;
    }

    /**
     * Decides the outcome of a last batch whose replies may never have been seen. A mirror falls back and writes the
     * batch again, which does no harm. A stream falls back only if its entries failed. They can only have failed all
     * together, on a key of another type, and the stream shows whether they did.
     */
    Checkpoint settle(StoredCheckpoint stored, Predicate<UnconfirmedBatch> mayHaveReached) {
        Checkpoint checkpoint = stored.checkpoint();
        // A refusal that aborted its transaction is about a later batch than the one that Redis has.
        boolean repliesSeen = remembered != null
                && stored.version().equals(new CheckpointVersion(remembered.epoch(), remembered.sequence() + 1));
        Map<String, Progress> byPart = new HashMap<>(checkpoint.parts());
        for (UnconfirmedBatch unconfirmed : stored.unconfirmedBatches()) {
            if (unconfirmed.stream().isEmpty()
                    || (repliesSeen && refused.contains(unconfirmed.partId()))
                    || !mayHaveReached.test(unconfirmed)) {
                byPart.put(unconfirmed.partId(), unconfirmed.fallback());
            }
        }
        return new Checkpoint(checkpoint.epoch(), checkpoint.sequence(), "", checkpoint.live(), byPart);
    }

    /** Returns the checkpoint that a new session writes to Redis to claim it. */
    public StoredCheckpoint inRedis(RecoveredCheckpoint recovered) {
        return start(recovered, IN_REDIS + address);
    }

    /**
     * Returns the first checkpoint of a session that keeps it in the store.
     *
     * @param recovered null if Redis was not asked
     */
    public StoredCheckpoint inStore(@Nullable RecoveredCheckpoint recovered) {
        if (recovered != null) {
            return start(recovered, IN_STORE + address);
        }
        boolean sameRedis = remembered == null || remembered.home().equals(IN_REDIS + address);
        return start(
                sameRedis
                        ? new RecoveredCheckpoint(remembered, Found.INTACT)
                        : new RecoveredCheckpoint(null, Found.LOST),
                IN_STORE + address);
    }

    private StoredCheckpoint start(RecoveredCheckpoint recovered, String home) {
        Checkpoint inRedis = recovered.checkpoint();
        Checkpoint base = inRedis == null ? EMPTY : inRedis;
        Found found = recovered.found();
        long epoch = Math.max(base.epoch(), remembered == null ? 0 : remembered.epoch()) + 1;
        if (remembered != null && !wasInRedis() && !continues(base, remembered)) {
            // The store has the authoritative checkpoint, and any in Redis is left over from an earlier setup.
            boolean sameRedis = remembered.home().equals(IN_STORE + address);
            base = sameRedis ? withoutBookmarks(remembered) : EMPTY;
            found = sameRedis ? Found.INTACT : Found.LOST;
        }
        return new StoredCheckpoint(
                new Checkpoint(epoch, base.sequence(), home, base.live(), base.parts()), List.of(), found);
    }

    /** The store's checkpoint lags, so a stream may have rows beyond its bookmark. */
    private static Checkpoint withoutBookmarks(Checkpoint inStore) {
        Map<String, Progress> parts = new HashMap<>(inStore.parts());
        parts.replaceAll((id, progress) -> progress instanceof Progress.Copying copying
                ? new Progress.Copying(copying.copyId(), copying.batches())
                : progress);
        return new Checkpoint(inStore.epoch(), inStore.sequence(), inStore.home(), inStore.live(), parts);
    }

    /**
     * Whether the checkpoint had moved from the store to Redis, and the process died before the store recorded that.
     */
    private static boolean continues(Checkpoint inRedis, Checkpoint inStore) {
        return inRedis.epoch() > inStore.epoch() && inRedis.sequence() >= inStore.sequence();
    }
}
