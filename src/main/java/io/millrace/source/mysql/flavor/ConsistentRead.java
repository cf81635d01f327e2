package io.millrace.source.mysql.flavor;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.model.change.TableName;
import io.millrace.model.problem.Problem;
import io.millrace.source.mysql.connection.MysqlConnections;
import io.millrace.source.mysql.connection.MysqlException;
import io.millrace.source.mysql.connection.MysqlQuoting;
import io.millrace.source.mysql.connection.MysqlSession;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Starts a consistent read and finds the GTIDs that it sees, which MySQL does not report. */
record ConsistentRead(MysqlConnections server, Flavor flavor, MysqlSession reader) {
    private static final int LOCK_FREE_ATTEMPTS = 20;
    private static final long LOCK_WAIT_MILLIS = 250;

    Gtids start(TableName table) {
        for (int attempt = 0; attempt < LOCK_FREE_ATTEMPTS; attempt++) {
            Gtids seen = startBetweenCommits();
            if (seen != null) {
                return seen;
            }
        }
        return startUnderLock(table);
    }

    /**
     * Returns null if a commit was in progress. A transaction becomes visible while it owns its GTID, and only
     * afterwards counts as executed, so {@code gtid_owned} is checked before the second count.
     */
    private @Nullable Gtids startBetweenCommits() {
        Gtids before = flavor.executedGtids(reader);
        reader.startConsistentRead();
        boolean noCommitRunning =
                reader.queryString("SELECT @@global.gtid_owned").isEmpty();
        return noCommitRunning && flavor.executedGtids(reader).count() == before.count() ? before : null;
    }

    /** Blocks the writers of this one table for three round trips. */
    private Gtids startUnderLock(TableName table) {
        MysqlSession locker = server.connect();
        try {
            // If this process freezes, the server ends the session, which releases the lock.
            locker.execute("SET wait_timeout = 5");
            lock(locker, table);
            reader.startConsistentRead();
            Gtids seen = flavor.executedGtids(reader);
            // If this statement succeeds, the session and its lock have lasted until here.
            locker.execute("UNLOCK TABLES");
            return seen;
        } finally {
            locker.quit();
        }
    }

    private void lock(MysqlSession locker, TableName table) {
        // New writers overtake a waiting READ lock, so overlapping writers starve it. They queue behind a WRITE lock.
        if (!tryLock(locker, table, "READ") && !tryLock(locker, table, "WRITE")) {
            throw new Problem(
                            Problem.Code.SOURCE_BUSY,
                            "The copy of " + table + " cannot begin while a long transaction writes to it.",
                            "Millrace tries again, and begins once that transaction has ended.")
                    .exception();
        }
    }

    /**
     * Other sessions queue behind a waiting lock, and {@code lock_wait_timeout} cannot be less than a second, so the
     * wait is ended earlier with KILL QUERY.
     */
    private boolean tryLock(MysqlSession locker, TableName table, String mode) {
        String kill = "KILL QUERY " + locker.connectionId();
        locker.execute("SET lock_wait_timeout = 1");
        CompletableFuture<Void> delayedKill = CompletableFuture.runAsync(
                () -> server.execute(kill), CompletableFuture.delayedExecutor(LOCK_WAIT_MILLIS, MILLISECONDS));
        try {
            locker.execute("LOCK TABLES " + MysqlQuoting.table(table) + " " + mode);
            return true;
        } catch (MysqlException failure) {
            if (!failure.is(MysqlException.INTERRUPTED)
                    && !failure.is(MysqlException.LOCK_WAIT_TIMEOUT)
                    && !failure.is(MysqlException.READ_ONLY)) {
                throw failure;
            }
            return false;
        } finally {
            delayedKill.cancel(false);
        }
    }
}
