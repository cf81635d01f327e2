package io.millrace.source.postgres.catalog;

import io.millrace.change.Problem;
import io.millrace.source.postgres.connection.Session;
import io.millrace.source.postgres.connection.Ticker;
import java.time.Duration;

/** A commit is in the log before queries see it: for a moment, or for as long as it waits for a synchronous standby. */
public final class Visibility {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /** A transaction lets go of the lock on its id only once it is visible. An id of another server has no lock. */
    private static final String QUERY = """
            SELECT CASE WHEN age(id) > age(pg_snapshot_xmin(pg_current_snapshot())::xid) THEN true
                        ELSE NOT EXISTS (SELECT FROM pg_locks WHERE transactionid = id AND granted) END
            FROM (SELECT ?::text::xid) AS wanted(id)
            """;

    private Visibility() {}

    /** The session must be in a transaction whose queries each take a new snapshot. */
    public static void await(Session session, String transaction) {
        if (!Ticker.await(PATIENCE, () -> session.isTrue(QUERY, transaction))) {
            throw new Problem(
                            Problem.Code.SOURCE_BUSY,
                            "Transaction " + transaction + " is committed, but queries do not see it yet.",
                            "It probably waits for a synchronous standby: bring that back. Millrace tries again by itself.")
                    .exception();
        }
    }
}
