package io.millrace.engine.delivery;

import io.millrace.engine.worker.MemoryBudget;
import io.millrace.engine.worker.PipelineParts;
import io.millrace.journal.Read;
import io.millrace.model.change.Position;
import io.millrace.redis.Progress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The two readers of the journal that one target needs, however many entities it has. The live lane serves all routes
 * that are level with each other, which keeps a transaction whole across tables. The catch-up lane serves those that
 * were held, failed or copied, until they reach the live lane and join it.
 */
final class Lanes implements AutoCloseable {
    private final PipelineParts parts;
    private final Routes routes;
    private final Outbox outbox;
    private final Consumer<RouteRun> onStop;
    private final BiConsumer<RouteRun, Read.Gap> onGap;
    private final Set<RouteRun> catchingUp = new HashSet<>();
    private final NestedWork nested;
    private @Nullable Cursor live;
    private @Nullable Cursor catchUp;
    private boolean starved;

    /** @param onStop told of each route that has left the lanes */
    Lanes(
            PipelineParts parts,
            Routes routes,
            Outbox outbox,
            Consumer<RouteRun> onStop,
            BiConsumer<RouteRun, Read.Gap> onGap) {
        this.parts = parts;
        this.routes = routes;
        this.outbox = outbox;
        this.onStop = onStop;
        this.onGap = onGap;
        nested = new NestedWork(parts, outbox);
    }

    void enter(RouteRun route) {
        if (!(route.progress() instanceof Progress.Parked parked)
                || catchingUp.contains(route)
                || nested.isBusy(route)) {
            return;
        }
        if (outbox.followers().isEmpty() && catchingUp.isEmpty() && !isLiveAhead(parked.at())) {
            closeLive();
            outbox.moveLive(parked.at());
        }
        if (!outbox.live().isAfter(parked.at())) {
            outbox.move(route, new Progress.Following(parked.copyId(), parked.at()));
            return;
        }
        catchingUp.add(route);
        if (catchUp != null && catchUp.position().isAfter(parked.at())) {
            closeCatchUp();
        }
    }

    /** An empty live lane is worth catching up with only if the journal has the way there. */
    private boolean isLiveAhead(Position at) {
        Position head = parts.journal().head();
        return outbox.live().isAfter(at) && head != null && !outbox.live().isAfter(head);
    }

    void leave(RouteRun route) {
        catchingUp.remove(route);
        nested.drop(route);
        outbox.park(route);
    }

    /** Sends a batch or so on each lane. Returns false if there is nothing to do. */
    boolean advance(long batchSize) {
        starved = false;
        // Catching up goes first, so that a batch which is repeated after a doubt rejoins before the others move on;
        // and twice, so that it gains on a live lane that is busy.
        boolean caughtUpSome = advanceCatchUp(batchSize);
        if (caughtUpSome) {
            advanceCatchUp(batchSize);
        }
        List<NestedWork.Task> tasks = nested.unfinished();
        tasks.forEach(this::advance);
        return advanceLive(batchSize) || caughtUpSome || (!tasks.isEmpty() && !starved);
    }

    /** Whether a lane has work but no memory for it. */
    boolean isStarved() {
        return starved;
    }

    private boolean advanceLive(long batchSize) {
        if (outbox.followers().isEmpty()) {
            closeLive();
            return false;
        }
        if (live == null) {
            live = new Cursor(parts.journal().readLive(outbox.live()));
        }
        Read.Gap gap = live.gap();
        if (gap != null) {
            loseHistory(outbox.followers(), gap);
            closeLive();
            outbox.moveLive(gap.end());
            return true;
        }
        return advance(live, null, batchSize);
    }

    private boolean advanceCatchUp(long batchSize) {
        if (catchingUp.isEmpty()) {
            closeCatchUp();
            return false;
        }
        if (catchUp == null) {
            Position earliest = catchingUp.stream().map(this::positionOf).reduce(outbox.live(), Position::earlier);
            catchUp = new Cursor(parts.journal().read(earliest));
        }
        Read.Gap gap = catchUp.gap();
        if (gap != null) {
            loseHistory(catchingUp, gap);
            closeCatchUp();
            return true;
        }
        return advance(catchUp, outbox.live(), batchSize);
    }

    /** @param limit null on the live lane */
    private boolean advance(Cursor cursor, @Nullable Position limit, long batchSize) {
        MemoryBudget.Lease lease = parts.memory().tryLease(2 * cursor.bytesAhead());
        if (lease == null) {
            starved = true;
            return false;
        }
        boolean sent = false;
        try {
            Slice slice = cursor.peek(batchSize, limit);
            if (!slice.end().isAfter(cursor.position())) {
                return cursor.gap() != null;
            }
            SliceWriter.Written written = new SliceWriter(parts, routes, outbox, nested)
                    .write(slice, limit == null ? Lanes::isLive : this::isBehind);
            cursor.passTo(written.end());
            written.stops().forEach(this::stop);
            if (limit == null) {
                outbox.moveLive(written.end());
            } else {
                catchUpTo(written.end());
                // A route that failed far back must not leave the others to wait while the lane reads on from there.
                if (!written.stops().isEmpty()) {
                    closeCatchUp();
                }
            }
            sent = send(written, lease);
            return true;
        } finally {
            if (!sent) {
                lease.close();
            }
        }
    }

    private void advance(NestedWork.Task task) {
        MemoryBudget.Lease lease = parts.memory().tryLease(2L * Slice.MAX_BYTES);
        if (lease == null) {
            starved = true;
            return;
        }
        boolean sent = false;
        try {
            SliceWriter.Written written = new SliceWriter(parts, routes, outbox, nested).resume(task);
            if (!nested.isBusy(task.route())) {
                stop(
                        task.route(),
                        written.stops().getOrDefault(task.route(), new SliceWriter.Stop(task.end(), () -> {})));
            }
            sent = send(written, lease);
        } finally {
            if (!sent) {
                lease.close();
            }
        }
    }

    /** Returns whether the outbox has taken over the lease. */
    private boolean send(SliceWriter.Written written, MemoryBudget.Lease lease) {
        boolean hasCommands = written.commands().count() > 0;
        if (hasCommands) {
            lease.shrinkTo(2L * written.commands().byteSize());
            outbox.send(written.commands(), written.fallback(), new Outbox.Receipt(lease, written::succeeded));
        }
        nested.trim(written.finished());
        return hasCommands;
    }

    private static boolean isLive(RouteRun route, Position change) {
        return route.progress() instanceof Progress.Following following && change.isAfter(following.from());
    }

    private boolean isBehind(RouteRun route, Position change) {
        return route.progress() instanceof Progress.Parked parked
                && change.isAfter(parked.at())
                && catchingUp.contains(route);
    }

    private void catchUpTo(Position end) {
        boolean joins = !outbox.live().isAfter(end);
        for (RouteRun route : catchingUp) {
            if (joins) {
                outbox.move(route, new Progress.Following(route.copyId(), end));
            } else if (end.isAfter(positionOf(route))) {
                outbox.move(route, new Progress.Parked(route.copyId(), end));
            }
        }
        if (joins) {
            catchingUp.clear();
        }
    }

    private void stop(RouteRun route, SliceWriter.Stop stop) {
        catchingUp.remove(route);
        outbox.move(route, new Progress.Parked(route.copyId(), stop.at()));
        stop.why().run();
        onStop.accept(route);
    }

    private void loseHistory(Set<RouteRun> lane, Read.Gap gap) {
        for (RouteRun route : List.copyOf(lane)) {
            if (gap.end().isAfter(positionOf(route))) {
                leave(route);
                onGap.accept(route, gap);
                onStop.accept(route);
            }
        }
    }

    Position positionOf(RouteRun route) {
        Progress progress = route.progress();
        return progress == null
                ? Position.START
                : progress.position(outbox.live()).orElse(Position.START);
    }

    private void closeLive() {
        try (Cursor closed = live) {
            live = null;
        }
    }

    private void closeCatchUp() {
        try (Cursor closed = catchUp) {
            catchUp = null;
        }
    }

    @Override
    public void close() {
        nested.close();
        closeLive();
        closeCatchUp();
    }
}
