package io.millrace.engine.delivery;

import io.millrace.engine.worker.MemoryBudget;
import io.millrace.model.change.Position;
import io.millrace.redis.Batch;
import io.millrace.redis.Checkpoint;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.NoteCache;
import io.millrace.redis.Progress;
import io.millrace.redis.TargetSession;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends batches on one Redis session, and tracks the checkpoint as it will be once every batch sent so far has run. A
 * change of a route's progress that needs no command of its own is kept here and sent with the next batch.
 */
final class BatchSender implements AutoCloseable {
    private final TargetSession session;
    private final Consumer<Checkpoint> onVerified;
    private final Set<RunningRoute> followers = new HashSet<>();
    private Map<String, Progress> moved = new HashMap<>();
    private Set<String> forgotten = new HashSet<>();
    private Position live;
    private Position liveSent;
    private @Nullable Receipt inFlight;

    BatchSender(TargetSession session, Consumer<Checkpoint> onVerified) {
        this.session = session;
        this.onVerified = onVerified;
        live = session.checkpoint().live();
        liveSent = live;
    }

    TargetSession session() {
        return session;
    }

    Position live() {
        return live;
    }

    /** Returns the routes that are on the live lane. */
    Set<RunningRoute> followers() {
        return followers;
    }

    void moveLive(Position position) {
        live = position;
    }

    /** Sets the route's progress to what the checkpoint in Redis says. */
    void load(RunningRoute route) {
        track(route, session.checkpoint().parts().get(route.id()));
    }

    /** Sets the route's progress, which goes to Redis with the next batch. */
    void move(RunningRoute route, Progress progress) {
        track(route, progress);
        moved.put(route.id(), progress);
    }

    /** Takes the route off the live lane, and records the position that it has reached. */
    void park(RunningRoute route) {
        if (route.progress() instanceof Progress.Following following) {
            move(route, following.parkedAt(Position.later(live, following.from())));
        }
    }

    void forget(String partId) {
        followers.removeIf(route -> route.id().equals(partId));
        moved.remove(partId);
        forgotten.add(partId);
    }

    private void track(RunningRoute route, @Nullable Progress progress) {
        route.setProgress(progress);
        if (progress instanceof Progress.Following) {
            followers.add(route);
        } else {
            followers.remove(route);
        }
    }

    /**
     * Sends one batch, and takes over the duty to release the receipt's memory reservation.
     *
     * @param fallback the progress that each route in the batch goes back to if the batch fails
     */
    void send(CommandBuffer commands, Map<String, Progress> fallback, Receipt receipt) {
        try {
            forgotten.removeAll(moved.keySet());
            session.send(new Batch(commands, live, moved, forgotten, fallback));
            moved = new HashMap<>();
            forgotten = new HashSet<>();
            liveSent = live;
            completeInFlight();
        } catch (RuntimeException | OutOfMemoryError failure) {
            receipt.release();
            throw failure;
        }
        inFlight = receipt;
    }

    /** Runs the action once Redis has acknowledged every batch that has been sent so far. */
    void afterSent(Runnable action) {
        Receipt last = inFlight;
        if (last == null) {
            action.run();
        } else {
            inFlight = new Receipt(last.reservation(), () -> {
                last.onSuccess().run();
                action.run();
            });
        }
    }

    void await() {
        if (inFlight != null) {
            session.await();
            completeInFlight();
        }
    }

    boolean hasMoves() {
        return !moved.isEmpty() || !forgotten.isEmpty();
    }

    /** Sends any progress that is still unsent, and returns once Redis has acknowledged it. */
    void flush() {
        if (hasMoves() || !live.equals(liveSent)) {
            send(new CommandBuffer(0), Map.of(), new Receipt(null, () -> {}));
        }
        await();
    }

    BitSet existingFields(List<TargetSession.HashField> fields) {
        await();
        return session.existingFields(fields);
    }

    void readNotes(NoteCache noteCache) {
        await();
        session.readNotes(noteCache);
    }

    private void completeInFlight() {
        Receipt done = inFlight;
        inFlight = null;
        if (done != null) {
            done.release();
            onVerified.accept(session.checkpoint());
            done.onSuccess().run();
        }
    }

    @Override
    public void close() {
        if (inFlight != null) {
            inFlight.release();
        }
        session.close();
    }

    /** The memory that a batch in flight holds, and the action to run once Redis has acknowledged the batch. */
    record Receipt(MemoryBudget.@Nullable Reservation reservation, Runnable onSuccess) {
        void release() {
            if (reservation != null) {
                reservation.close();
            }
        }
    }
}
