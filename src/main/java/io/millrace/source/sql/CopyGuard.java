package io.millrace.source.sql;

import io.millrace.model.change.TableName;
import io.millrace.model.problem.Problem;
import io.millrace.source.PeriodicTask;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Watches a copy from another thread, and aborts it once it harms the source. An {@code ALTER TABLE} that waits for the
 * copy's lock makes every later statement on the table wait too, and a copy that stands still keeps the server from
 * removing old row versions.
 */
public final class CopyGuard implements AutoCloseable {
    public static final Duration MAX_STANDSTILL = Duration.ofMinutes(1);

    private static final String RESTART = "Millrace starts the copy again by itself.";

    private final SqlSession session;
    private final TableName table;
    private final Duration maxStandstill;
    private final Probe probe;
    private final AtomicLong rows = new AtomicLong();
    private final AtomicBoolean watching = new AtomicBoolean(true);
    private final PeriodicTask task;
    private volatile @Nullable Problem abortReason;
    private long rowsSeen;
    private long progressNanos = System.nanoTime();

    /** @param session the copy's session, which the guard closes when it aborts the copy or is closed */
    public CopyGuard(SqlSession session, TableName table, Duration maxStandstill, Duration period, Probe probe) {
        this.session = session;
        this.table = table;
        this.maxStandstill = maxStandstill;
        this.probe = probe;
        task = new PeriodicTask(Thread.currentThread().getName() + "-guard", period, this::watch);
    }

    /** Only the copy's thread counts, so this needs no memory fence. */
    public void countRow() {
        rows.setOpaque(rows.getPlain() + 1);
    }

    /** Throws the reason if the guard has aborted the copy, which explains more than the closed socket's error. */
    public void check() {
        Problem reason = abortReason;
        if (reason != null) {
            throw reason.exception();
        }
    }

    /** Stops watching and leaves the session open. Returns false if the guard was closed or had aborted the copy. */
    public boolean dismiss() {
        task.close();
        return watching.getAndSet(false);
    }

    @Override
    public void close() {
        if (dismiss()) {
            session.close();
        }
    }

    private void watch() {
        long counted = rows.getOpaque();
        if (counted != rowsSeen) {
            rowsSeen = counted;
            progressNanos = System.nanoTime();
        }
        if (session.isClosed()) {
            close();
        } else if (System.nanoTime() - progressNanos > maxStandstill.toNanos()) {
            abort("it stood still for " + maxStandstill.toSeconds() + " seconds", "Check the targets. " + RESTART);
        } else {
            Activity activity = probe.activity();
            if (activity.blocked() != null) {
                abort("it blocked " + activity.blocked(), RESTART);
            } else if (activity.serverIsWorking()) {
                progressNanos = System.nanoTime();
            }
        }
    }

    private void abort(String reason, String remedy) {
        abortReason = new Problem(
                Problem.Code.SOURCE_BUSY, "The copy of " + table + " was given up, because " + reason + ".", remedy);
        if (dismiss()) {
            try (session) {
                probe.cancel();
            }
        }
    }

    /** The part of the guard that differs between databases. It works on another connection than the copy's. */
    @FunctionalInterface
    public interface Probe {
        Activity activity();

        /** Ends the copy's statement at the server, where closing its session does not do that. */
        default void cancel() {}
    }

    /**
     * @param blocked what waits for the copy's lock, in words; null if nothing does
     * @param serverIsWorking whether the server is computing the copy's answer, which is no standstill
     */
    public record Activity(@Nullable String blocked, boolean serverIsWorking) {}
}
