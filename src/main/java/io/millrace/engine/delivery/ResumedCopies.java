package io.millrace.engine.delivery;

import io.millrace.engine.copy.Bookmarks;
import io.millrace.engine.copy.CopyBatchQueue;
import io.millrace.engine.copy.NotResumableException;
import io.millrace.engine.copy.SentRange;
import io.millrace.engine.coverage.Coverage;
import io.millrace.engine.route.CopyReason;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.worker.MemoryBudget;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.redis.Progress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Resumes the interrupted copies of streams during one Redis session. A job reads the unsent rows at a new cut, and its
 * batches wait until the rows that were sent have been brought up to that cut from the journal. Each batch of those
 * changes moves the bookmark's position, so this catch-up can be interrupted too.
 */
final class ResumedCopies implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(ResumedCopies.class);

    private final PipelineContext context;
    private final RunningRoutes routes;
    private final BatchSender sender;
    private final CopyJobs jobs;
    private final Consumer<RunningRoute> onAbandoned;
    private final List<ResumedCopy> copies = new ArrayList<>();
    private boolean lacksMemory;

    /** @param onAbandoned called for each route whose copy has to start again */
    ResumedCopies(
            PipelineContext context,
            RunningRoutes routes,
            BatchSender sender,
            CopyJobs jobs,
            Consumer<RunningRoute> onAbandoned) {
        this.context = context;
        this.routes = routes;
        this.sender = sender;
        this.jobs = jobs;
        this.onAbandoned = onAbandoned;
    }

    void resume(RunningRoute route, CopyRecord record) {
        copies.add(new ResumedCopy(route, jobs.proceed(route, record, sender.session())));
    }

    /** Sends one batch for each copy that is catching up. Returns false if there is nothing to do. */
    boolean advance(long batchSize) {
        lacksMemory = false;
        boolean moved = false;
        for (ResumedCopy copy : List.copyOf(copies)) {
            if (!copy.isRunning()) {
                copy.closeJournal();
                copies.remove(copy);
            } else if (copy.batchQueue.awaitsSentRange()) {
                try {
                    moved |= catchUp(copy, batchSize);
                } catch (NotResumableException uncertain) {
                    abandon(copy.route, uncertain);
                    moved = true;
                }
            }
        }
        return moved;
    }

    boolean lacksMemory() {
        return lacksMemory;
    }

    private boolean catchUp(ResumedCopy copy, long batchSize) {
        if (!Bookmarks.suit(copy.route.routePart(), sender.session())) {
            throw new NotResumableException("its mode, its operations or the account's permissions changed");
        }
        SentRange sent = copy.batchQueue.sentRange();
        Position cut = copy.batchQueue.cut();
        if (sent == null || cut == null) {
            return false;
        }
        if (copy.journal == null) {
            copy.journal = new JournalCursor(context.journal()
                    .read(Objects.requireNonNull(copy.progress().bookmark()).at()));
            copy.route.counters().copyStandsAt(sent.rows());
        }
        JournalCursor journal = copy.journal;
        if (hasReached(journal.position(), cut)) {
            sender.move(copy.route, copy.progress().caughtUpTo(cut));
            copy.closeJournal();
            copy.batchQueue.sentRangeCaughtUp();
            return true;
        }
        copy.batchQueue.catchingUpAt(journal.position());
        MemoryBudget.Reservation reservation = context.memory().tryReserve(2 * journal.bytesAhead());
        if (reservation == null) {
            lacksMemory = true;
            return false;
        }
        boolean handedOver = false;
        try {
            ChangeBatch batch = journal.peek(batchSize, cut);
            if (journal.gap() != null) {
                throw new NotResumableException("the journal lacks changes since the interruption");
            }
            if (!batch.end().isAfter(journal.position()) || routes.areOutdated()) {
                return false;
            }
            ChangeBatchWriter.Written written = write(copy.route, sent, batch);
            journal.passTo(written.end());
            Progress.Copying before = copy.progress();
            sender.move(copy.route, before.caughtUpTo(written.end()));
            if (written.commands().count() > 0) {
                reservation.shrinkTo(2L * written.commands().byteSize());
                sender.send(
                        written.commands(),
                        Map.of(copy.route.id(), before),
                        new BatchSender.Receipt(reservation, written::succeeded));
                handedOver = true;
            }
            return true;
        } finally {
            if (!handedOver) {
                reservation.close();
            }
        }
    }

    /** On an idle source the journal ends before the cut, and only capture knows that no change lies between them. */
    private boolean hasReached(Position at, Position cut) {
        Coverage.ReadMark mark = context.coverage().readMark();
        return !cut.isAfter(at)
                || (mark != null && !cut.isAfter(mark.through()) && !mark.head().isAfter(at));
    }

    private ChangeBatchWriter.Written write(RunningRoute route, SentRange sent, ChangeBatch batch) {
        List<Change> changes = batch.changes().stream()
                .filter(change ->
                        change.schema().name().equals(route.routePart().entity().table()))
                .map(sent::clip)
                .filter(Objects::nonNull)
                .toList();
        try (NestedRoutes none = new NestedRoutes(context, sender)) {
            ChangeBatchWriter.Written written = new ChangeBatchWriter(context, routes, sender, none)
                    .write(new ChangeBatch(changes, batch.end()), (other, position) -> other.equals(route));
            if (!written.stops().isEmpty()) {
                throw new NotResumableException("a change since the interruption cannot be written");
            }
            return written;
        }
    }

    private void abandon(RunningRoute route, NotResumableException uncertain) {
        log.info(
                "The copy of {} starts again, because {}.",
                route.routePart().entity().name(),
                uncertain.getMessage());
        sender.await();
        route.endJob();
        route.validity().outdate(route.copyId(), CopyReason.UNFINISHED);
        onAbandoned.accept(route);
    }

    /** Ends the jobs, because only the next session's checkpoint can say how much of the catch-up Redis has. */
    @Override
    public void close() {
        for (ResumedCopy copy : copies) {
            copy.closeJournal();
            if (copy.isRunning()) {
                copy.route.endJob();
            }
        }
    }

    private static final class ResumedCopy {
        private final RunningRoute route;
        private final CopyBatchQueue batchQueue;
        private @Nullable JournalCursor journal;

        ResumedCopy(RunningRoute route, CopyBatchQueue batchQueue) {
            this.route = route;
            this.batchQueue = batchQueue;
        }

        boolean isRunning() {
            RunningJob job = route.job();
            return job != null && job.batchQueue().equals(batchQueue);
        }

        Progress.Copying progress() {
            return (Progress.Copying) Objects.requireNonNull(route.progress());
        }

        void closeJournal() {
            try (JournalCursor closed = journal) {
                journal = null;
            }
        }
    }
}
