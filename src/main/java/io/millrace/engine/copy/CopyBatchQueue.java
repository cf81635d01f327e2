package io.millrace.engine.copy;

import io.millrace.engine.worker.MemoryBudget;
import io.millrace.model.change.Position;
import io.millrace.model.problem.OngoingProblem;
import io.millrace.model.problem.Problem;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Progress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The bounded queue that carries one copy job's batches to the delivery worker. A batch stays in it until
 * Redis has acknowledged it, so that the job survives a lost connection: the checkpoint then tells which batches to
 * send again.
 */
public final class CopyBatchQueue {
    /**
     * There is room for one batch that Redis is running, one that is queued in Redis, and one that is ready to send.
     */
    private static final int CAPACITY = 3;
    /**
     * A job fails after this long without progress. It shares its thread and its table read with the jobs of other
     * targets, which must not wait for a frozen Redis.
     */
    private static final Duration STALL_TIMEOUT = Duration.ofSeconds(30);

    private final boolean dryRun;
    private final MemoryBudget memory;
    private final Runnable onUpdate;
    private final LongSupplier nanoClock;
    private final List<QueuedBatch> batches = new ArrayList<>();
    private Progress offered;
    private @Nullable Progress acknowledged;
    private int sent;

    /** The route's position while it receives the changes before the cut; null at any other time. */
    private @Nullable Position catchingUpAt;

    private long catchUpSteps;
    private volatile boolean cancelled;
    private volatile @Nullable Problem failure;
    private volatile @Nullable OngoingProblem delay;
    private volatile long estimatedRows;
    private volatile long begunAtNanos = System.nanoTime();
    private volatile boolean dryRunPassed;
    private volatile @Nullable Position cut;
    private boolean awaitsSentRange;
    private @Nullable SentRange sentRange;
    private @Nullable NotResumableException refusal;

    /**
     * @param start the route's progress if the first batch fails
     * @param dryRun whether to discard the batches, only to see whether the job would succeed
     */
    public CopyBatchQueue(Progress start, boolean dryRun, MemoryBudget memory, Runnable onUpdate) {
        this(start, dryRun, memory, onUpdate, System::nanoTime);
    }

    CopyBatchQueue(Progress start, boolean dryRun, MemoryBudget memory, Runnable onUpdate, LongSupplier nanoClock) {
        this.nanoClock = nanoClock;

        this.offered = start;
        this.dryRun = dryRun;
        this.memory = memory;
        this.onUpdate = onUpdate;
    }

    /**
     * Adds a batch, and waits if the queue or the memory budget is full. Throws {@link CancellationException} once the
     * job is cancelled.
     */
    synchronized void put(CommandBuffer commands, int rows, Progress after, boolean last) {
        if (dryRun) {
            requireNotCancelled();
            dryRunPassed = last;
            onUpdate.run();
            return;
        }
        MemoryBudget.Reservation reservation = awaitRoom(2L * commands.byteSize());
        batches.add(new QueuedBatch(commands, rows, offered, after, last, reservation));
        offered = after;
        onUpdate.run();
    }

    private MemoryBudget.Reservation awaitRoom(long bytes) {
        long stepsSeen = stepsTowardsRoom();
        for (long stalledSince = nanoClock.getAsLong(); ; ) {
            requireNotCancelled();
            MemoryBudget.Reservation reservation = batches.size() < CAPACITY ? memory.tryReserveForJob(bytes) : null;
            if (reservation != null) {
                return reservation;
            }
            long now = nanoClock.getAsLong();
            long steps = stepsTowardsRoom();
            if (steps != stepsSeen) {
                stepsSeen = steps;
                stalledSince = now;
            } else if (now - stalledSince > STALL_TIMEOUT.toNanos()) {
                throw stallProblem().exception();
            }
            try {
                // The wait is timed, because any pipeline may free memory, and does not notify this queue.
                wait(10);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new CancellationException();
            }
        }
    }

    /**
     * Returns a count that rises while the wait for room makes progress. A job that lacks memory also counts the
     * catch-up steps of the jobs that hold the memory.
     */
    private long stepsTowardsRoom() {
        return catchUpSteps + (batches.size() < CAPACITY ? memory.catchUpSteps() : 0);
    }

    private Problem stallProblem() {
        String time = " for " + STALL_TIMEOUT.toSeconds() + " seconds.";
        if (catchingUpAt != null) {
            return new Problem(
                    Problem.Code.TARGET_ERROR,
                    "The copy waits until Redis has the changes that were made before it, and none was delivered"
                            + time,
                    "See whether the source's log is being read, and whether Redis is frozen, paused or overloaded."
                            + " Millrace starts again by itself.");
        }
        return new Problem(
                Problem.Code.TARGET_ERROR,
                "Redis took no batch of a copy" + time,
                "See whether it is frozen, paused or overloaded. Millrace starts again by itself.");
    }

    /**
     * Runs an action, except in a dry run. It throws if the job was cancelled, because a newer job may have begun
     * since.
     */
    synchronized void runUnlessDryRun(Runnable action) {
        requireNotCancelled();
        if (!dryRun) {
            action.run();
        }
    }

    private void requireNotCancelled() {
        if (cancelled) {
            throw new CancellationException();
        }
    }

    boolean isCancelled() {
        return cancelled;
    }

    void fail(Problem problem) {
        failure = problem;
        onUpdate.run();
    }

    void delayedBy(@Nullable Problem problem) {
        OngoingProblem known = delay;
        long since = known == null ? System.currentTimeMillis() : known.sinceMillis();
        delay = problem == null ? null : new OngoingProblem(problem, since);
    }

    /** Records that the job has stopped waiting for a snapshot and a copy thread, and starts to read its table. */
    void begin(long rows) {
        estimatedRows = rows;
        begunAtNanos = System.nanoTime();
    }

    /**
     * Tells the delivery worker the copy's cut, which is the log position that the snapshot shows. It is called before
     * the first batch.
     */
    void cutAt(Position position) {
        cut = position;
        onUpdate.run();
    }

    /**
     * Reports how far the route has got with the changes before the cut. The copy's batches wait for those changes, and
     * each step restarts the timeout.
     *
     * @param position null once the batches may be sent
     */
    public synchronized void catchingUpAt(@Nullable Position position) {
        if (!Objects.equals(position, catchingUpAt)) {
            catchingUpAt = position;
            catchUpSteps++;
            if (!batches.isEmpty()) {
                memory.noteCatchUpStep();
            }
        }
    }

    /** Holds back the batches of a resumed copy, until {@link #sentRangeCaughtUp}. */
    public synchronized void awaitSentRange() {
        awaitsSentRange = true;
    }

    public synchronized boolean awaitsSentRange() {
        return awaitsSentRange;
    }

    /** Tells the delivery worker which rows it must bring up to the cut. It is called before {@link #cutAt}. */
    synchronized void resume(Resumption resumption) {
        sentRange = resumption.sent();
        offered = resumption.atCut();
    }

    synchronized void refuseToResume(NotResumableException reason) {
        refusal = reason;
        onUpdate.run();
    }

    /**
     * Returns the rows that the interrupted copy had sent, or null until the job has its snapshot.
     *
     * @throws NotResumableException if the job found that it cannot go on
     */
    public synchronized @Nullable SentRange sentRange() {
        if (refusal != null) {
            throw refusal;
        }
        return sentRange;
    }

    public synchronized void sentRangeCaughtUp() {
        awaitsSentRange = false;
        catchingUpAt(null);
        onUpdate.run();
    }

    /** Returns the copy's cut, or null until the copy has its snapshot. */
    public @Nullable Position cut() {
        return cut;
    }

    /** Returns the next batch to send, or null if none is ready. */
    public synchronized @Nullable QueuedBatch next() {
        return sent < batches.size() && !awaitsSentRange ? batches.get(sent++) : null;
    }

    /** Removes and returns the oldest batch, which Redis has acknowledged. */
    public synchronized QueuedBatch acknowledge() {
        QueuedBatch batch = batches.remove(0);
        batch.reservation().close();
        acknowledged = batch.after();
        sent = Math.max(0, sent - 1);
        notifyAll();
        return batch;
    }

    /**
     * Prepares to send the queued batches again on a new session.
     *
     * @return how many of the queued batches Redis turns out to have; -1 if Redis has lost batches that are no longer
     *     queued
     */
    public synchronized int rewind(@Nullable Progress found) {
        sent = 0;
        for (int i = 0; i < batches.size(); i++) {
            if (batches.get(i).after().equals(found)) {
                return i + 1;
            }
        }
        return acknowledged == null || acknowledged.equals(found) ? 0 : -1;
    }

    public synchronized void cancel() {
        cancelled = true;
        batches.forEach(batch -> batch.reservation().close());
        batches.clear();
        notifyAll();
    }

    public @Nullable Problem failure() {
        return failure;
    }

    /** Returns the problem that keeps the job from starting, if any. */
    public @Nullable OngoingProblem delay() {
        return delay;
    }

    public boolean hasPassedDryRun() {
        return dryRunPassed;
    }

    public Duration runningTime() {
        return Duration.ofNanos(System.nanoTime() - begunAtNanos);
    }

    public long estimatedRows() {
        return estimatedRows;
    }

    /** One batch of commands, with the route's progress before and after it. */
    public record QueuedBatch(
            CommandBuffer commands,
            int rows,
            Progress before,
            Progress after,
            boolean last,
            MemoryBudget.Reservation reservation) {}
}
