package io.millrace.redis.session;

import io.millrace.redis.checkpoint.CheckpointVersion;
import io.millrace.redis.checkpoint.StoredCheckpoint;
import io.millrace.redis.connection.HashSlots;
import io.millrace.redis.connection.Read;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.session.SlotTransactions.Step;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The hashes that make up a cluster's checkpoint, as they were last read. The root has the same key as on a standalone
 * server, and there is a slot checkpoint in each slot that the root lists.
 */
record ClusterCheckpoints(
        SessionContext context, @Nullable StoredCheckpoint root, Map<Integer, StoredCheckpoint> slotCheckpoints) {
    /** @param further the slots to look in besides those that the root lists */
    static ClusterCheckpoints read(SessionContext context, Collection<Integer> further) {
        StoredCheckpoint root = context.servers()
                .read(StoredCheckpoint.read(context.key()))
                .checked()
                .orElse(null);
        Set<Integer> slots = new TreeSet<>(further);
        slots.addAll(root == null ? Set.of() : root.listedSlots().keySet());
        return new ClusterCheckpoints(context, root, readSlots(context, List.copyOf(slots)));
    }

    static Map<Integer, StoredCheckpoint> readSlots(SessionContext context, List<Integer> slots) {
        List<Read.Result<StoredCheckpoint>> hashes = context.servers()
                .read(slots.stream()
                        .map(slot -> StoredCheckpoint.read(key(context, slot)))
                        .toList());
        Map<Integer, StoredCheckpoint> slotCheckpoints = new HashMap<>();
        for (int i = 0; i < slots.size(); i++) {
            int slot = slots.get(i);
            hashes.get(i).checked().ifPresent(slotCheckpoint -> slotCheckpoints.put(slot, slotCheckpoint));
        }
        return slotCheckpoints;
    }

    List<StoredCheckpoint> all() {
        return Stream.concat(Stream.ofNullable(root), slotCheckpoints.values().stream())
                .toList();
    }

    static String key(SessionContext context, int slot) {
        return HashSlots.keyIn(slot, context.key());
    }

    /** Throws unless Redis has the same versions of the root and of those slot checkpoints. */
    static void expect(SessionContext context, StoredCheckpoint root, Map<Integer, StoredCheckpoint> slotCheckpoints) {
        List<String> keys = new ArrayList<>(List.of(context.key()));
        List<CheckpointVersion> expected = new ArrayList<>(List.of(root.version()));
        slotCheckpoints.forEach((slot, slotCheckpoint) -> {
            keys.add(key(context, slot));
            expected.add(slotCheckpoint.version());
        });
        List<Reply> versions = context.servers()
                .callOrThrow(keys.stream().map(CheckpointVersion::readCommand).toList());
        for (int i = 0; i < keys.size(); i++) {
            CheckpointConflict.expect(keys.get(i), expected.get(i), CheckpointVersion.of(versions.get(i)));
        }
    }

    /**
     * Replaces the checkpoints, and throws if one has changed since it was read. The root goes last, as it vouches for
     * the rest.
     */
    void replace(StoredCheckpoint nextRoot, Map<Integer, StoredCheckpoint> nextSlotCheckpoints) {
        SlotTransactions transactions = new SlotTransactions(context);
        transactions.run(nextSlotCheckpoints.entrySet().stream()
                .map(slotCheckpoint -> Step.replacing(
                        key(context, slotCheckpoint.getKey()),
                        slotCheckpoints.get(slotCheckpoint.getKey()),
                        slotCheckpoint.getValue()))
                .toList());
        transactions.run(List.of(Step.replacing(context.key(), root, nextRoot)));
        delete(slotCheckpoints.keySet().stream()
                .filter(slot -> !nextSlotCheckpoints.containsKey(slot))
                .toList());
    }

    void drop() {
        delete(slotCheckpoints.keySet());
        context.servers().callOrThrow(List.of(RedisCommand.of("DEL", context.key())));
    }

    private void delete(Collection<Integer> slots) {
        context.servers()
                .callOrThrow(slots.stream()
                        .map(slot -> RedisCommand.of("DEL", key(context, slot)))
                        .toList());
    }
}
