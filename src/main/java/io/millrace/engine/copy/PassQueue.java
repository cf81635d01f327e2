package io.millrace.engine.copy;

import io.millrace.model.change.Position;
import io.millrace.model.problem.Problem;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Progress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Carries a pass's writes to the delivery thread, which sends each between two live batches once the route has come far
 * enough. A write stays here until Redis has acknowledged it, and is sent again after a lost connection.
 */
public final class PassQueue {
    /** A write is withdrawn after this long, so that a frozen Redis does not keep a thread from other targets. */
    private static final Duration STALL_TIMEOUT = Duration.ofSeconds(30);

    private static final Problem STALLED = new Problem(
            Problem.Code.TARGET_ERROR,
            "Redis took no batch of a copy or a sweep for " + STALL_TIMEOUT.toSeconds()
                    + " seconds, or the entity's changes are that far behind.",
            "See whether Redis is frozen, paused or overloaded. Millrace goes on by itself.");

    private final Runnable onUpdate;
    private final Deque<Write> unsent = new ArrayDeque<>();
    private final Deque<Write> sent = new ArrayDeque<>();
    private long acknowledgedAtNanos;
    private boolean open = true;
    private volatile boolean cancelled;

    PassQueue(Runnable onUpdate) {
        this.onUpdate = onUpdate;
    }

    /** One batch of a pass, or only a change of its progress. */
    public static final class Write {
        private final Position after;
        private final Supplier<CommandBuffer> commands;
        private final UnaryOperator<@Nullable Progress> step;
        private final Kind kind;
        private @Nullable Problem refusal;
        private boolean withdrawn;
        private boolean done;

        private Write(
                Position after, Supplier<CommandBuffer> commands, UnaryOperator<@Nullable Progress> step, Kind kind) {
            this.after = after;
            this.commands = commands;
            this.step = step;
            this.kind = kind;
        }

        /**
         * @param after the position that the route must have reached
         * @param commands runs on the delivery thread, each time that the write is about to be sent
         */
        static Write ofRows(Position after, Supplier<CommandBuffer> commands) {
            return new Write(after, commands, progress -> progress, Kind.ROWS);
        }

        /** @param commands on Millrace's own keys only */
        static Write ofProgress(CommandBuffer commands, UnaryOperator<@Nullable Progress> step, Kind kind) {
            return new Write(Position.START, () -> commands, step, kind);
        }

        public CommandBuffer commands() {
            return commands.get();
        }

        /** Returns the route's progress once Redis has the write. */
        public Progress applyTo(@Nullable Progress progress) {
            return Objects.requireNonNull(step.apply(progress));
        }

        public Kind kind() {
            return kind;
        }
    }

    public enum Kind {
        /** From this write on, the route's changes are delivered. */
        FIRST,
        ROWS,
        CURSOR,
        LAST
    }

    /** Adds a write without waiting for it. */
    synchronized void post(Write write) {
        requireNotCancelled();
        unsent.add(write);
        onUpdate.run();
    }

    /** Returns once Redis has all the writes. If it throws, some of them may have run. */
    synchronized void write(List<Write> writes) {
        writes.forEach(this::post);
        acknowledgedAtNanos = System.nanoTime();
        try {
            for (Write write : writes) {
                await(write);
            }
        } finally {
            unsent.removeAll(writes);
            sent.removeAll(writes);
        }
    }

    private void await(Write write) {
        while (!write.done) {
            requireOpen();
            if (write.refusal != null) {
                throw write.refusal.exception();
            }
            if (write.withdrawn) {
                throw new NotYetException(null);
            }
            long left = STALL_TIMEOUT.toNanos() - (System.nanoTime() - acknowledgedAtNanos);
            if (left <= 0) {
                throw new NotYetException(STALLED);
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new CancellationException();
            }
        }
    }

    /** Runs an action, and throws if the pass was cancelled, because a newer one may have begun since. */
    synchronized void runUnlessCancelled(Runnable action) {
        requireNotCancelled();
        action.run();
    }

    synchronized void requireOpen() {
        requireNotCancelled();
        if (!open) {
            throw new NotYetException(null);
        }
    }

    void requireNotCancelled() {
        if (cancelled) {
            throw new CancellationException();
        }
    }

    boolean isCancelled() {
        return cancelled;
    }

    /** Says whether the route may write. While it may not, the pass gives up its thread. */
    public synchronized void setOpen(boolean mayWrite) {
        if (open != mayWrite) {
            open = mayWrite;
            notifyAll();
            onUpdate.run();
        }
    }

    public synchronized boolean hasUnsent() {
        return open && !unsent.isEmpty();
    }

    /** Returns the next write if a route at that position may send it, or else null. */
    synchronized @Nullable Write next(Position reached) {
        if (!hasUnsent() || unsent.element().after.isAfter(reached)) {
            return null;
        }
        sent.add(unsent.element());
        return unsent.remove();
    }

    public synchronized void acknowledge(Write write) {
        sent.remove(write);
        write.done = true;
        acknowledgedAtNanos = System.nanoTime();
        notifyAll();
    }

    /** Fails the rows in flight, if there are any, so that the pass tries again while the route's changes go on. */
    public synchronized boolean refuseRows(Problem problem) {
        if (sent.stream().noneMatch(write -> write.kind == Kind.ROWS)) {
            return false;
        }
        for (Deque<Write> writes : List.of(sent, unsent)) {
            writes.stream().filter(write -> write.kind == Kind.ROWS).forEach(write -> write.refusal = problem);
            writes.removeIf(write -> write.kind == Kind.ROWS);
        }
        notifyAll();
        return true;
    }

    /** Ends the wait of the rows that have not been sent, which frees their memory. The pass reads them again later. */
    public synchronized void withdrawRows() {
        unsent.stream().filter(write -> write.kind == Kind.ROWS).forEach(write -> write.withdrawn = true);
        notifyAll();
    }

    /** Prepares to send the unacknowledged writes again on a new session. */
    synchronized void rewind() {
        while (!sent.isEmpty()) {
            unsent.push(sent.removeLast());
        }
        onUpdate.run();
    }

    synchronized void cancel() {
        cancelled = true;
        unsent.clear();
        sent.clear();
        notifyAll();
    }
}
