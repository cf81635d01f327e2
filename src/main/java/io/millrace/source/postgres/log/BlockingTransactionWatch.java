package io.millrace.source.postgres.log;

import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.source.PeriodicTask;
import io.millrace.source.postgres.connection.PostgresConnections;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reports each second, until it is closed, which open transaction blocks the creation of a slot. */
final class BlockingTransactionWatch implements AutoCloseable {
    /** The start of another role's transaction shows only to members of pg_read_all_stats. */
    private static final String QUERY = """
            SELECT blocker.pid, extract(epoch FROM clock_timestamp() - a.xact_start)::int8
            FROM unnest(pg_blocking_pids(?)) AS blocker(pid) LEFT JOIN pg_stat_activity a USING (pid) LIMIT 1
            """;

    private final long startNanos = System.nanoTime();
    private final Consumer<Problem> waiting;
    private final PeriodicTask ticker;
    private @Nullable Problem last;
    private boolean closed;

    BlockingTransactionWatch(PostgresConnections server, int pid, Consumer<Problem> waiting) {
        this.waiting = waiting;
        ticker = new PeriodicTask(
                "postgres-slot",
                Duration.ofSeconds(1),
                () -> server.read(session -> session.query(QUERY, row -> problem(row.getInt(1), row.getLong(2)), pid))
                        .forEach(this::report));
    }

    synchronized Optional<Problem> last() {
        return Optional.ofNullable(last);
    }

    @Override
    public synchronized void close() {
        closed = true;
        ticker.close();
    }

    private synchronized void report(Problem problem) {
        if (!closed) {
            last = problem;
            waiting.accept(problem);
        }
    }

    private Problem problem(int pid, long age) {
        if (pid == 0) {
            return new Problem(
                    Problem.Code.SOURCE_BUSY,
                    "A new replication slot waits for a prepared transaction.",
                    "Commit it or roll it back; pg_prepared_xacts lists it.");
        }
        long seconds =
                Math.max(age, Duration.ofNanos(System.nanoTime() - startNanos).toSeconds());
        return new Problem(
                Problem.Code.SOURCE_BUSY,
                "A new replication slot waits for the transaction of pid " + pid + ", open for at least " + seconds
                        + " seconds.",
                Fix.run("Let it end, or run:", "SELECT pg_terminate_backend(" + pid + ");"));
    }
}
