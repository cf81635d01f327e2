package io.millrace.source.postgres.snapshot;

import io.millrace.model.problem.Problem;
import io.millrace.source.postgres.catalog.PostgresTable;
import io.millrace.source.postgres.catalog.Relation;
import io.millrace.source.postgres.connection.PostgresException;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.postgres.connection.SqlState;

/**
 * Locks a table under an older snapshot, and checks that it has not been altered since. Statements use the current
 * catalogue whatever their snapshot, so a rewritten table would read as empty, and a renamed column as another one.
 */
final class SnapshotTableLock {
    /**
     * This query compares the snapshot's catalogue with functions that see the current one. The held locks name
     * everything that a copy reads, even under a view, and a detached partition is missing from them.
     */
    private static final String UNCHANGED = """
            WITH held AS (SELECT relation AS oid FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation')
            SELECT ?::int8[]::oid[] <@ ARRAY(SELECT oid FROM held)
               AND NOT EXISTS (SELECT FROM held JOIN pg_class c USING (oid)
                               WHERE c.relkind IN ('r', 'm') AND c.relnamespace <> 'pg_catalog'::regnamespace
                               AND c.relfilenode IS DISTINCT FROM pg_relation_filenode(c.oid))
               AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = ?::int8::oid AND attnum > 0 AND NOT attisdropped
                               AND attname::text IS DISTINCT FROM
                                   (pg_identify_object_as_address('pg_class'::regclass, attrelid, attnum)).object_names[3])
            """;

    private SnapshotTableLock() {}

    static PostgresTable lock(PostgresSession session, PostgresTable table) {
        Relation relation = table.relation();
        take(session, relation, "");
        if (!session.isTrue(UNCHANGED, relation.leafOids(), relation.oid())) {
            throw busy(relation.name() + " was rewritten or altered just before its copy began.")
                    .exception();
        }
        return table;
    }

    /** @param settings statements to run in the same round trip, each with its semicolon */
    static void take(PostgresSession session, Relation relation, String settings) {
        if (!relation.isTable()) {
            // The functions that a view calls may name things without their schema.
            session.execute("SET LOCAL search_path TO DEFAULT");
        }
        try {
            // Unlike LOCK TABLE, this works on every kind of relation, and with a grant on some columns only.
            session.execute(settings + "SELECT FROM " + relation.fromClause() + " LIMIT 0");
        } catch (PostgresException failure) {
            throw failure.is(SqlState.LOCK_TIMEOUT)
                    ? busy(relation.name() + " is locked by DDL or maintenance, so it cannot be copied yet.")
                            .exception(failure)
                    : failure;
        }
    }

    private static Problem busy(String message) {
        return new Problem(Problem.Code.SOURCE_BUSY, message, "Millrace starts the copy again by itself.");
    }
}
