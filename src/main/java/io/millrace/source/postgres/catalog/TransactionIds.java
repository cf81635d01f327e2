package io.millrace.source.postgres.catalog;

import io.millrace.model.problem.Problem;
import io.millrace.source.postgres.connection.PostgresConnections;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.util.Polling;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * Compares transaction ids, and waits for commits to become visible. A commit is in the log before queries see it:
 * usually for a moment, but also for as long as it waits for a synchronous standby.
 */
public final class TransactionIds {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    /** A transaction releases the lock on its id only once it is visible. An id from another server has no lock. */
    private static final String INVISIBLE = """
            SELECT id::text FROM unnest(?::text[]::xid[]) AS wanted(id)
            WHERE CASE WHEN age(id) > age(pg_snapshot_xmin(pg_current_snapshot())::xid) THEN false
                       ELSE id = ANY (ARRAY(SELECT transactionid FROM pg_locks WHERE locktype = 'transactionid' AND granted)) END
            """;

    private TransactionIds() {}

    /** Compares two ids as the server does, since they wrap around at 32 bits. */
    public static boolean precedes(long one, long other) {
        return (int) (one - other) < 0;
    }

    public static void awaitVisible(PostgresConnections server, Collection<String> transactions) {
        server.read(session -> {
            awaitVisible(session, transactions);
            return true;
        });
    }

    /** The session must be in a READ COMMITTED transaction, so that each query takes a new snapshot. */
    public static void awaitVisible(PostgresSession session, Collection<String> transactions) {
        List<String> invisible = new ArrayList<>(
                transactions.stream().filter(id -> !id.isEmpty()).toList());
        boolean visible = invisible.isEmpty()
                || Polling.await(TIMEOUT, () -> {
                    invisible.retainAll(session.query(
                            INVISIBLE, row -> row.getString(1), (Object) invisible.toArray(String[]::new)));
                    return invisible.isEmpty();
                });
        if (!visible) {
            throw new Problem(
                            Problem.Code.SOURCE_BUSY,
                            "Transaction " + invisible.get(0) + " is committed, but queries do not see it yet.",
                            "It probably waits for a synchronous standby: bring that back. Millrace tries again by itself.")
                    .exception();
        }
    }
}
