package io.millrace.engine.route;

import io.millrace.model.change.Position;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.Progress;
import io.millrace.source.SourceMemory;
import io.millrace.store.Lease;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The stored run-time state of one pipeline: its copy records, a copy of each target's checkpoint, and the source's own
 * state. Reads come from memory; a write returns once it is in the store.
 */
public final class SyncStateStore implements SourceMemory {
    private static final String NONE = "";
    private static final String TAKEOVER = "takeover";

    private final SyncStateTable table;
    private final String pipelineId;
    private final Lease lease;
    private final Map<RoutePart.Key, CopyRecord> records = new ConcurrentHashMap<>();
    private final Map<String, Checkpoint> checkpoints = new ConcurrentHashMap<>();
    private volatile @Nullable String sourceMemory;
    private volatile Set<RoutePart.Key> wanted = Set.of();
    private volatile InheritedSlot inheritedSlot = InheritedSlot.NONE;

    public SyncStateStore(SyncStateTable table, String pipelineId, Lease lease) {
        this.table = table;
        this.lease = lease;
        this.pipelineId = pipelineId;
        for (SyncStateTable.Entry entry : table.load(pipelineId)) {
            if (entry.agentId().equals(NONE) && entry.partId().equals(TAKEOVER)) {
                inheritedSlot = entry.as(InheritedSlot.class);
            } else if (entry.agentId().equals(NONE)) {
                sourceMemory = entry.as(String.class);
            } else if (entry.partId().equals(NONE)) {
                checkpoints.put(entry.agentId(), entry.as(Checkpoint.class));
            } else {
                records.put(new RoutePart.Key(entry.agentId(), entry.partId()), entry.as(CopyRecord.class));
            }
        }
    }

    @Override
    public Lease lease() {
        return lease;
    }

    @Override
    public Optional<String> recall() {
        return Optional.ofNullable(sourceMemory);
    }

    @Override
    public synchronized void remember(String text) {
        table.save(lease, pipelineId, NONE, NONE, text);
        sourceMemory = text;
    }

    @Override
    public Position delivered() {
        return positions().reduce(Position.START, Position::later);
    }

    public InheritedSlot inheritedSlot() {
        return inheritedSlot;
    }

    /** Saves the inherited slot. It needs no lock, because only the capture worker calls it. */
    public void save(InheritedSlot next) {
        if (!next.equals(inheritedSlot)) {
            table.save(lease, pipelineId, NONE, TAKEOVER, next);
            inheritedSlot = next;
        }
    }

    public @Nullable CopyRecord record(RoutePart.Key route) {
        return records.get(route);
    }

    public synchronized void save(RoutePart.Key route, CopyRecord record) {
        if (!record.equals(records.get(route))) {
            table.save(lease, pipelineId, route.targetId(), route.partId(), record);
            records.put(route, record);
        }
    }

    /** Changes the route's record, unless another copy has begun since. */
    public synchronized void amend(RoutePart.Key route, long copyId, UnaryOperator<CopyRecord> change) {
        CopyRecord record = records.get(route);
        if (record != null && record.copyId() == copyId) {
            save(route, change.apply(record));
        }
    }

    public @Nullable Checkpoint checkpoint(String targetId) {
        return checkpoints.get(targetId);
    }

    public synchronized void save(String targetId, Checkpoint checkpoint) {
        if (!checkpoint.equals(checkpoints.get(targetId))) {
            table.save(lease, pipelineId, targetId, NONE, checkpoint);
            checkpoints.put(targetId, checkpoint);
        }
    }

    /** Returns the position that every route is known to have reached, or null if no route has a position. */
    public @Nullable Position leastDelivered() {
        return wanted.stream().anyMatch(this::needsWholeLog)
                ? Position.START
                : positions().reduce(Position::earlier).orElse(null);
    }

    /**
     * Returns whether the source must keep its whole log for this route. That is so for a moment after a copy, until
     * the copy's position is stored. If another replica could take the pipeline, it is also so during the copy, because
     * the changes made meanwhile must not exist in this replica's journal alone.
     */
    private boolean needsWholeLog(RoutePart.Key route) {
        CopyRecord record = records.get(route);
        Checkpoint checkpoint = checkpoints.get(route.targetId());
        Progress progress = checkpoint == null ? null : checkpoint.parts().get(route.partId());
        if (record != null && progress != null && progress.copyId() == record.copyId() && progress.owed() != null) {
            // A mirror has its position while it is copied.
            return false;
        }
        if (record == null || !record.isFinished()) {
            return lease.isContested();
        }
        return !NextStep.isComplete(record, progress);
    }

    /** Returns whether no route is copying, held, failing or catching up. */
    public boolean isCaughtUp() {
        return checkpoints.values().stream()
                .flatMap(checkpoint -> checkpoint.parts().values().stream())
                .allMatch(progress -> progress.owed() == null
                        && (progress instanceof Progress.Following || progress instanceof Progress.Copied));
    }

    public synchronized void keepOnly(Set<String> targetIds, Set<RoutePart.Key> routes) {
        wanted = routes;
        for (RoutePart.Key route : List.copyOf(records.keySet())) {
            if (!routes.contains(route)) {
                table.delete(lease, pipelineId, route.targetId(), route.partId());
                records.remove(route);
            }
        }
        for (String targetId : List.copyOf(checkpoints.keySet())) {
            if (!targetIds.contains(targetId)) {
                table.delete(lease, pipelineId, targetId, NONE);
                checkpoints.remove(targetId);
            }
        }
    }

    private Stream<Position> positions() {
        return checkpoints.values().stream()
                .flatMap(checkpoint -> checkpoint.parts().values().stream()
                        .flatMap(progress -> progress.position(checkpoint.live()).stream()));
    }
}
