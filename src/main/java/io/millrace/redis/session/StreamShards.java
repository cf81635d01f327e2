package io.millrace.redis.session;

import io.millrace.redis.Batch;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Progress;
import io.millrace.redis.checkpoint.CheckpointVersion;
import io.millrace.redis.checkpoint.StoredCheckpoint;
import io.millrace.redis.checkpoint.StoredCheckpoint.UnconfirmedBatch;
import io.millrace.redis.connection.HashSlots;
import io.millrace.redis.session.SlotTransactions.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Writes streams to a cluster. Each slot's entries go in one transaction with the checkpoint of that slot. The root
 * follows, which advances the idle parts without a write to each of their slots.
 */
final class StreamShards implements ClusterWriter.Shards {
    private final SessionContext context;
    private final SlotTransactions transactions;
    private final Map<String, Integer> slots = new HashMap<>();
    private final Map<Integer, List<String>> partsBySlot = new HashMap<>();
    private final Map<Integer, StoredCheckpoint> slotCheckpoints = new HashMap<>();
    private StoredCheckpoint root;

    /** Divides a checkpoint that is about to be claimed among the streams' slots. */
    StreamShards(SessionContext context, StoredCheckpoint claimed) {
        this.context = context;
        this.transactions = new SlotTransactions(context);
        slots.putAll(slots(context));
        slots.forEach((id, slot) ->
                partsBySlot.computeIfAbsent(slot, key -> new ArrayList<>()).add(id));
        partsBySlot
                .keySet()
                .forEach(slot -> slotCheckpoints.put(
                        slot, new StoredCheckpoint(share(slot, claimed.checkpoint()), List.of(), claimed.found())));
        root = claimed.withListedSlots(listing());
    }

    static Map<String, Integer> slots(SessionContext context) {
        Map<String, Integer> slots = new HashMap<>();
        context.streams().forEach((id, stream) -> slots.put(id, HashSlots.of(stream)));
        return slots;
    }

    StoredCheckpoint root() {
        return root;
    }

    Map<Integer, StoredCheckpoint> slotCheckpoints() {
        return slotCheckpoints;
    }

    @Override
    public void write(Batch batch, Checkpoint next) {
        CommandBuffer commands = batch.commands();
        Map<Integer, List<Integer>> rowsBySlot = new LinkedHashMap<>();
        // Dead letters lie in another slot, outside the transactions. They go first, so that none is lost.
        new SlotPipelines(context, commands, link -> {})
                .write(row -> commands.stage(row) == CommandBuffer.Stage.DEAD_LETTER);
        for (int row = 0; row < commands.count(); row++) {
            if (commands.stage(row) == CommandBuffer.Stage.DEAD_LETTER) {
                continue;
            }
            Integer slot = Objects.requireNonNull(
                    slots.get(commands.partId(row)), "The part is not among the session's destinations");
            rowsBySlot.computeIfAbsent(slot, key -> new ArrayList<>()).add(row);
        }
        Map<Integer, List<UnconfirmedBatch>> unconfirmedBatches = new HashMap<>();
        for (UnconfirmedBatch unconfirmed : context.unconfirmedBatches(batch)) {
            unconfirmedBatches
                    .computeIfAbsent(slots.getOrDefault(unconfirmed.partId(), -1), key -> new ArrayList<>())
                    .add(unconfirmed);
        }
        List<Step> steps = new ArrayList<>();
        rowsBySlot.forEach((slot, rows) -> {
            StoredCheckpoint slotCheckpoint =
                    StoredCheckpoint.of(share(slot, next), unconfirmedBatches.getOrDefault(slot, List.of()));
            StoredCheckpoint previous = Objects.requireNonNull(slotCheckpoints.put(slot, slotCheckpoint));
            steps.add(Step.following(ClusterCheckpoints.key(context, slot), previous, slotCheckpoint, rows));
        });
        transactions.run(steps, commands);

        StoredCheckpoint nextRoot =
                StoredCheckpoint.of(next, List.of()).withListedSlots(steps.isEmpty() ? root.listedSlots() : listing());
        transactions.run(List.of(Step.following(context.key(), root, nextRoot, List.of())));
        root = nextRoot;
    }

    @Override
    public void check() {
        ClusterCheckpoints.expect(context, root, slotCheckpoints);
    }

    private Checkpoint share(int slot, Checkpoint whole) {
        Map<String, Progress> byPart = new HashMap<>();
        for (String id : partsBySlot.getOrDefault(slot, List.of())) {
            Progress progress = whole.parts().get(id);
            if (progress != null) {
                byPart.put(id, progress);
            }
        }
        return new Checkpoint(whole.epoch(), whole.sequence(), "", whole.live(), byPart);
    }

    private Map<Integer, CheckpointVersion> listing() {
        Map<Integer, CheckpointVersion> versions = new HashMap<>();
        slotCheckpoints.forEach((slot, slotCheckpoint) -> versions.put(slot, slotCheckpoint.version()));
        return versions;
    }
}
