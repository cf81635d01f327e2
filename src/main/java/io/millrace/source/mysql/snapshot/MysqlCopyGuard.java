package io.millrace.source.mysql.snapshot;

import io.millrace.model.change.TableName;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.source.mysql.connection.MysqlConnections;
import io.millrace.source.mysql.connection.MysqlException;
import io.millrace.source.mysql.connection.MysqlQuoting;
import io.millrace.source.mysql.connection.MysqlSession;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends a copy that harms the source. DDL waits for the copy, and every other query on the table then waits for the DDL.
 * Seeing the server's locks takes privileges, so the guard runs such a query itself.
 */
final class MysqlCopyGuard implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(MysqlCopyGuard.class);
    private static final Duration TICK = Duration.ofMillis(500);
    private static final Duration LONGEST_STANDSTILL = Duration.ofMinutes(1);

    private final MysqlConnections server;
    private final TableName table;
    private final MysqlSession copy;
    private final long connectionId;
    private final Thread thread;
    private volatile long movedAt = System.nanoTime();
    private volatile boolean awaitingServer;
    private volatile boolean closed;
    private volatile @Nullable Problem verdict;

    MysqlCopyGuard(MysqlConnections server, TableName table, MysqlSession copy, long connectionId) {
        this.connectionId = connectionId;
        this.server = server;
        this.table = table;
        this.copy = copy;
        thread = new Thread(this::watch, Thread.currentThread().getName() + "-guard");
        thread.setDaemon(true);
        thread.start();
    }

    /** @param awaitsServer whether the copy now waits for the server, which is no standstill */
    void moved(boolean awaitsServer) {
        awaitingServer = awaitsServer;
        movedAt = System.nanoTime();
    }

    /** The guard's reason if it has ended the copy, and else the failure itself. */
    ProblemException explain(ProblemException failure) {
        Problem reason = verdict;
        return reason == null ? failure : reason.exception();
    }

    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
    }

    private void watch() {
        for (LockSupport.parkNanos(TICK.toNanos()); !closed; LockSupport.parkNanos(TICK.toNanos())) {
            if (!awaitingServer && System.nanoTime() - movedAt > LONGEST_STANDSTILL.toNanos()) {
                end("stood still for a minute, which keeps old rows at the server.", "Check the targets.");
            } else if (isBlocking()) {
                end("gave way to a statement that changes the table.", "Nothing needs to be done.");
            }
        }
    }

    private boolean isBlocking() {
        try {
            server.read(session -> {
                session.execute("SET lock_wait_timeout = 1");
                session.query("SELECT 1 FROM " + MysqlQuoting.table(table) + " LIMIT 0", List.of(), row -> true);
                session.execute("SET lock_wait_timeout = " + MysqlConnections.LOCK_WAIT_SECONDS);
                return true;
            });
            return false;
        } catch (ProblemException failure) {
            LOG.debug("A look at the source failed", failure);
            return failure instanceof MysqlException refusal && refusal.is(MysqlException.LOCK_WAIT_TIMEOUT);
        }
    }

    private void end(String predicate, String remedy) {
        verdict = new Problem(
                Problem.Code.SOURCE_BUSY, "The copy of " + table + " " + predicate, remedy + " Millrace tries again.");
        closed = true;
        try {
            // A query that is still computing would not notice its closed socket, and would keep its lock.
            server.read(session -> {
                session.execute("KILL " + connectionId);
                return true;
            });
        } catch (ProblemException failure) {
            LOG.debug("The copy's query could not be ended", failure);
        }
        copy.close();
    }
}
