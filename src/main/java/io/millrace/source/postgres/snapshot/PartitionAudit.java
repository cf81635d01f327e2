package io.millrace.source.postgres.snapshot;

import io.millrace.source.postgres.catalog.Relation;
import io.millrace.source.postgres.connection.Server;
import io.millrace.source.postgres.connection.ServerException;
import io.millrace.source.postgres.connection.Session;
import io.millrace.source.postgres.connection.Sql;
import io.millrace.source.postgres.connection.SqlState;
import io.millrace.source.postgres.log.Truncates;
import java.util.List;
import java.util.Optional;

/**
 * Whether rows came or went with a partition, of which the log says nothing. It asks the server only about partitions
 * that are new or have new storage, and where it cannot tell it says that they did: a needless copy is the lesser harm.
 */
final class PartitionAudit {
    /** {@code ATTACH} alters every column. {@code PARTITION OF} leaves them as it wrote them, with the system columns. */
    private static final String BORN_A_PARTITION = """
            SELECT EXISTS (SELECT FROM pg_attribute own JOIN pg_attribute system USING (attrelid)
                           WHERE attrelid = ?::int8::oid AND own.attnum > 0 AND NOT own.attisdropped
                           AND system.attnum = -1 AND own.xmin = system.xmin AND own.cmin = system.cmin
                           AND own.xmin = ?::text::xid)
            """;

    private final Server server;
    private final Truncates truncates;

    PartitionAudit(Server server, Truncates truncates) {
        this.server = server;
        this.truncates = truncates;
    }

    /** Completes a sentence that begins with the table's name. */
    Optional<String> gap(Relation table, TableState earlier, TableState state) {
        boolean lostOne = earlier.parts().entrySet().stream().anyMatch(old -> {
            TableState.Part part = state.parts().get(old.getKey());
            return part == null || part.link() != old.getValue().link();
        });
        if (lostOne) {
            return Optional.of("lost a partition, which was detached or dropped");
        }
        try {
            return attachedWithRows(table, table, earlier)
                    .map(part -> "gained rows with the partition " + part.name())
                    .or(() -> truncatedAlone(table, earlier, state)
                            .map(part -> "lost the rows of its partition " + part.name() + ", truncated or rewritten"));
        } catch (ServerException failure) {
            if (failure.is(SqlState.CANCELLED) || failure.is(SqlState.NO_PRIVILEGE)) {
                return Optional.of("has a changed partition that could not be looked at");
            }
            throw failure;
        }
    }

    private Optional<Relation> attachedWithRows(Relation table, Relation parent, TableState earlier) {
        for (Relation part : parent.partitions()) {
            boolean attached = !earlier.parts().containsKey(part.oid())
                    && !server.read(session -> session.isTrue(BORN_A_PARTITION, part.oid(), part.linkVersion()));
            // A row that later transactions wrote is in the log. One that looks younger than now has wrapped around.
            String older = "age(xmin) NOT BETWEEN 0 AND age('" + part.linkVersion() + "'::xid) - 1";
            if (attached && part.leaves().stream().anyMatch(leaf -> hasRow(table, leaf, older))) {
                return Optional.of(part);
            }
            Optional<Relation> below = attachedWithRows(table, part, earlier);
            if (below.isPresent()) {
                return below;
            }
        }
        return Optional.empty();
    }

    private Optional<Relation> truncatedAlone(Relation table, TableState earlier, TableState state) {
        List<Relation> leaves = table.leaves();
        List<Relation> renewed = leaves.stream()
                // A table's first storage is numbered like the table.
                .filter(leaf -> leaf.fileNode()
                        != earlier.parts()
                                .getOrDefault(leaf.oid(), new TableState.Part(leaf.oid(), 0))
                                .fileNode())
                .toList();
        // VACUUM FULL and CLUSTER keep each row's transaction id; no row from before a truncate survives it.
        String survivor = "age(xmin) > age('" + earlier.horizon() + "'::xid)";
        Optional<Relation> emptied =
                renewed.stream().filter(leaf -> !hasRow(table, leaf, survivor)).findFirst();
        boolean wholeTable = emptied.isPresent() && renewed.size() == leaves.size();
        return wholeTable && isOneKnownStatement(table, earlier, state) ? Optional.empty() : emptied;
    }

    /** Whether all partitions got new storage from one logged truncate, or from one change to the table's columns. */
    private boolean isOneKnownStatement(Relation table, TableState earlier, TableState state) {
        long[] leaves = table.leaves().stream().mapToLong(Relation::oid).toArray();
        List<Long> transactions = server.read(session -> session.query(
                "SELECT DISTINCT xmin::text::int8 FROM pg_class WHERE oid = ANY (?::int8[]::oid[])",
                row -> row.getLong(1),
                (Object) leaves));
        if (transactions.size() != 1) {
            return false;
        }
        long transaction = transactions.get(0);
        boolean altered = state.rewrittenSince(earlier).stream()
                .map(state.columns()::get)
                .anyMatch(column -> column.version() == transaction);
        return altered || truncates.wasLogged(table.oid(), transaction);
    }

    /** Through the partitioned table, since a grant on it does not reach its partitions. The bounds prune the others. */
    private boolean hasRow(Relation table, Relation leaf, String condition) {
        return server.read(session -> session.isTrue("SELECT EXISTS (SELECT FROM " + Sql.table(table.name())
                + " WHERE tableoid = " + leaf.oid() + " AND " + condition + " AND " + bounds(session, leaf) + ")"));
    }

    private static String bounds(Session session, Relation leaf) {
        return session.queryOne(
                "SELECT coalesce(pg_get_partition_constraintdef(?::int8::oid), 'true')",
                row -> row.getString(1),
                leaf.oid());
    }
}
