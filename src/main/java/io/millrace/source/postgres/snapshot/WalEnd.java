package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.Position;
import io.millrace.source.postgres.connection.PostgresConnections;
import io.millrace.source.postgres.connection.PostgresSession;

/**
 * Finds a position that is at or after every visible commit, and that the replication stream reaches promptly.
 *
 * <p>The flushed end of the WAL is not enough, because an asynchronous commit is visible before it is flushed. The
 * inserted end is, but the sender reads only flushed WAL, and an idle server leaves records unflushed for up to 15
 * seconds. An empty transaction makes the server flush them. Its position then serves until another transaction ends.
 * An instance belongs to one connection of the log, since a server that has crashed gives out the same positions again.
 */
public final class WalEnd {
    private static final String SAMPLE = """
            SELECT pg_snapshot_xmax(now)::text::int8 - (SELECT count(*) FROM pg_snapshot_xip(now)),
                   (pg_current_wal_insert_lsn() - '0/0')::int8, (pg_current_wal_flush_lsn() - '0/0')::int8 %s
            FROM pg_current_snapshot() AS now
            """;

    private final PostgresConnections server;
    private final int history;
    private long endedTransactions = -1;
    private long lsn;

    public WalEnd(PostgresConnections server, int history) {
        this.server = server;
        this.history = history;
    }

    public synchronized Position position() {
        Sample now = server.autocommit(session -> sample(session, ""));
        if (now.endedTransactions() != endedTransactions) {
            boolean isFlushed = now.inserted() <= now.flushed();
            Sample settled = isFlushed ? now : server.read(WalEnd::sampleAndCommit);
            endedTransactions = settled.endedTransactions() + (isFlushed ? 0 : 1);
            lsn = settled.inserted();
        }
        return new Position(history, lsn, 0);
    }

    /** Taking a transaction id is all that it takes to write a commit record. */
    private static Sample sampleAndCommit(PostgresSession session) {
        return sample(session, ", pg_current_xact_id(), set_config('synchronous_commit', 'off', true)");
    }

    private static Sample sample(PostgresSession session, String furtherColumns) {
        return session.queryOne(
                SAMPLE.formatted(furtherColumns), row -> new Sample(row.getLong(1), row.getLong(2), row.getLong(3)));
    }

    /** @param endedTransactions rises whenever a transaction ends */
    private record Sample(long endedTransactions, long inserted, long flushed) {}
}
