package io.millrace.source.mysql.snapshot;

import io.millrace.model.change.TableName;
import io.millrace.model.problem.ProblemException;
import io.millrace.source.mysql.connection.MysqlConnections;
import io.millrace.source.mysql.connection.MysqlException;
import io.millrace.source.mysql.connection.MysqlQuoting;
import io.millrace.source.sql.CopyGuard;
import java.util.function.BooleanSupplier;

/**
 * Tells a {@link CopyGuard} whether DDL waits for a copy. Seeing the server's locks takes privileges, so the probe
 * queries the table itself: that query queues behind the waiting DDL, and times out.
 *
 * @param awaitsServer whether the copy is waiting for the answer to a statement
 */
record MysqlLockProbe(MysqlConnections server, TableName table, long connectionId, BooleanSupplier awaitsServer)
        implements CopyGuard.Probe {

    @Override
    public CopyGuard.Activity activity() {
        return new CopyGuard.Activity(
                isBlocking() ? "a statement that changes the table" : null, awaitsServer.getAsBoolean());
    }

    /** A query that is still computing would not notice its closed socket, and would keep its lock. */
    @Override
    public void cancel() {
        server.execute("KILL " + connectionId);
    }

    private boolean isBlocking() {
        try {
            return server.read(session -> {
                session.execute("SET lock_wait_timeout = 1");
                session.query("SELECT 1 FROM " + MysqlQuoting.table(table) + " LIMIT 0", row -> true);
                session.execute("SET lock_wait_timeout = " + MysqlConnections.LOCK_WAIT_SECONDS);
                return false;
            });
        } catch (ProblemException failure) {
            return failure instanceof MysqlException refusal && refusal.is(MysqlException.LOCK_WAIT_TIMEOUT);
        }
    }
}
