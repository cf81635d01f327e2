package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.TableName;
import io.millrace.model.problem.Problem;
import io.millrace.source.postgres.connection.PostgresConnections;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.sql.PeriodicTask;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Ends a copy that does harm. An {@code ALTER} that waits for it makes every later statement on the table wait too, and
 * one that stands still keeps vacuum from removing dead rows.
 */
final class PostgresCopyGuard implements AutoCloseable {
    static final Duration STANDSTILL = Duration.ofMinutes(1);

    private static final String LOOK = """
            SELECT (SELECT min(pid) FROM pg_locks WHERE NOT granted AND copy = ANY (pg_blocking_pids(pid))),
                   EXISTS (SELECT FROM pg_stat_get_activity(copy)
                           WHERE state = 'active' AND wait_event_type IS DISTINCT FROM 'Client')
            FROM (SELECT ?::int4) AS ours(copy)
            """;

    private final PostgresConnections server;
    private final PostgresSession session;
    private final TableName table;
    private final Duration standstill;
    private final int pid;
    private final AtomicLong rows = new AtomicLong();
    private final AtomicBoolean onDuty = new AtomicBoolean(true);
    private final PeriodicTask ticker;
    private volatile @Nullable Problem verdict;
    private long rowsSeen;
    private long movedNanos = System.nanoTime();

    PostgresCopyGuard(PostgresConnections server, PostgresSession session, TableName table, Duration standstill) {
        this.server = server;
        this.session = session;
        this.table = table;
        this.standstill = standstill;
        pid = session.queryOne("SELECT pg_backend_pid()", row -> row.getInt(1));
        ticker = new PeriodicTask("postgres-copy-guard", this::look);
    }

    /** Only the copy's thread counts, so this needs no fence. */
    void countRow() {
        rows.setOpaque(rows.getPlain() + 1);
    }

    /** Throws if the guard has ended the copy. */
    void check() {
        Problem problem = verdict;
        if (problem != null) {
            throw problem.exception();
        }
    }

    /** Leaves the session alone from now on. False if the guard had ended before. */
    boolean dismiss() {
        ticker.close();
        return onDuty.getAndSet(false);
    }

    @Override
    public void close() {
        if (dismiss()) {
            session.close();
        }
    }

    private void look() {
        long counted = rows.getOpaque();
        if (counted != rowsSeen) {
            rowsSeen = counted;
            movedNanos = System.nanoTime();
        }
        if (session.isClosed()) {
            close();
            return;
        }
        if (System.nanoTime() - movedNanos > standstill.toNanos()) {
            end("it stood still for " + standstill.toSeconds() + " seconds");
            return;
        }
        Look look = server.peek(other -> other.queryOne(LOOK, row -> new Look(row.getInt(1), row.getBoolean(2)), pid));
        if (look.blocked() != 0) {
            end("it blocked the session with pid " + look.blocked());
        } else if (look.computing()) {
            movedNanos = System.nanoTime();
        }
    }

    private void end(String reason) {
        verdict = SnapshotTableLock.busy("The copy of " + table + " was given up, because " + reason + ".");
        close();
    }

    private record Look(int blocked, boolean computing) {}
}
