package io.millrace.source.postgres.snapshot;

import io.millrace.model.change.Position;
import io.millrace.source.postgres.catalog.CommitVisibility;
import io.millrace.source.postgres.catalog.Relation;
import io.millrace.source.postgres.catalog.Relations;
import io.millrace.source.postgres.connection.PostgresConnections;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.postgres.log.ObservedTables;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Judges what has happened to one table's partitions and files since a baseline, of which the log says nothing. It asks
 * the server only about those that came, went or have new storage. Where it cannot tell, it reports a gap, because a
 * needless copy is the lesser harm. Each finding completes a sentence that begins with the table's name.
 */
final class StorageAudit {
    /** {@code ATTACH} alters every column. {@code PARTITION OF} leaves them as it wrote them, with the system columns. */
    private static final String BORN_A_PARTITION = """
            SELECT EXISTS (SELECT FROM pg_attribute own JOIN pg_attribute system USING (attrelid)
                           WHERE attrelid = ?::int8::oid AND own.attnum > 0 AND NOT own.attisdropped
                           AND system.attnum = -1 AND own.xmin = system.xmin AND own.cmin = system.cmin
                           AND own.xmin = ?::text::xid)
            """;

    /** From PostgreSQL 15 on, SET UNLOGGED and SET LOGGED rewrite the table's sequences too. */
    private static final String HAS_UNTOUCHED_SEQUENCE = """
            SELECT EXISTS (SELECT FROM pg_depend d JOIN pg_class s ON s.oid = d.objid AND s.relkind = 'S'
                           WHERE d.classid = 'pg_class'::regclass AND d.refclassid = 'pg_class'::regclass
                           AND d.refobjid = ?::int8::oid AND d.refobjsubid > 0 AND d.deptype IN ('a', 'i')
                           AND least(age(d.xmin), age(s.xmin)) > age(?::text::xid))
            """;

    /**
     * The table's file, and the first command of a transaction that is still the last to have
     * changed the table or one of its indexes. Every rewrite changes them all.
     */
    private static final String LAST_REWRITE = """
            SELECT relfilenode, (SELECT min(c.cmin::text::int8) FROM pg_class c
                                 WHERE c.oid = ANY (t.oid || ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = t.oid))
                                 AND c.xmin = ?::text::xid) AS command
            FROM pg_class t WHERE oid = ?::int8::oid
            """;

    private final PostgresConnections server;
    private final ObservedTables sightings;
    private final Runnable requireLogRead;
    private final Relation table;
    private final PostgresBaseline earlier;
    private final PostgresBaseline state;
    private final List<ObservedTables.Partition> departed;

    /** @param requireLogRead throws {@link Undecided} unless the log has been read as far as the table's present state */
    StorageAudit(
            PostgresConnections server,
            ObservedTables sightings,
            Runnable requireLogRead,
            Relation table,
            PostgresBaseline earlier,
            PostgresBaseline state) {
        this.server = server;
        this.sightings = sightings;
        this.requireLogRead = requireLogRead;
        this.table = table;
        this.earlier = earlier;
        this.state = state;
        departed = !table.isPartitioned()
                ? List.of()
                : sightings.partitionsBesides(table.oid(), state.parts().keySet()).stream()
                        .filter(partition -> partition.at().isAfter(earlier.judgedThrough()))
                        .toList();
    }

    /**
     * Whether the table or a partition may have been unlogged for a while. That takes a rewrite by {@code ALTER TABLE},
     * which gives it another TOAST table and each row a new transaction id. {@code VACUUM FULL} does neither.
     * A table that has no TOAST table and no old row is cleared only by a sequence or a truncate.
     *
     * @param listed whether the publication names the table, in which case the server keeps the table itself logged
     */
    Optional<String> unloggedSpell(boolean listed) {
        PostgresBaseline.Marks then = earlier.marks();
        if (then == null || !state.rewrittenSince(earlier).isEmpty()) {
            return Optional.empty();
        }
        return table.leaves().stream()
                .filter(leaf -> earlier.parts().containsKey(leaf.oid()) && hasNewStorage(leaf))
                .filter(leaf -> {
                    boolean otherToast = leaf.toast() != then.toasts().getOrDefault(leaf.oid(), 0L);
                    // A partition without a TOAST table looks truncated, and is reported as that.
                    return table.isPartitioned() ? otherToast : !listed && (otherToast || leaf.toast() == 0);
                })
                .filter(leaf ->
                        !hasSurvivor(leaf) && (leaf.toast() != 0 || !(hasUntouchedSequence() || gotFileFromTruncate())))
                .findFirst()
                .map(leaf -> "may have been unlogged for a while: " + leaf.name() + " was rewritten");
    }

    /** Whether rows came or went with a partition. */
    Optional<String> movedRows() {
        if (!table.isPartitioned()) {
            return Optional.empty();
        }
        if (hadFleetingPartition() || earlier.parts().keySet().stream().anyMatch(this::leftWithRows)) {
            return Optional.of("lost a partition, which was detached or dropped");
        }
        return attachedWithRows(table)
                .map(part -> "gained rows with the partition " + part.name())
                .or(() -> truncatedAlone()
                        .map(part -> "lost the rows of its partition " + part.name() + ", truncated or rewritten"));
    }

    /**
     * What the next baseline keeps of this audit.
     *
     * @param newPartitionsCameEmpty whether the log has every row of the partitions that the earlier baseline lacks
     */
    PostgresBaseline.Judged judged(boolean newPartitionsCameEmpty) {
        Set<Long> empty = !table.isPartitioned()
                ? Set.of()
                : table.leaves().stream()
                        .filter(leaf -> isNew(leaf)
                                ? newPartitionsCameEmpty && earlier.judged() != null
                                : earlier.wasEmpty(leaf.oid()))
                        .map(Relation::oid)
                        .filter(oid -> sightings.partition(table.oid(), oid).isEmpty())
                        .collect(Collectors.toCollection(TreeSet::new));
        return new PostgresBaseline.Judged(
                departed.stream().map(ObservedTables.Partition::at).reduce(earlier.judgedThrough(), Position::later),
                empty);
    }

    /** Whether the log has had changes in a partition that has gone, which no look at the catalogue need have seen. */
    private boolean hadFleetingPartition() {
        if (departed.isEmpty()) {
            return false;
        }
        Set<Long> present = server.read(session -> {
            CommitVisibility.await(
                    session,
                    departed.stream()
                            .map(partition -> String.valueOf(partition.transaction()))
                            .toList());
            return Relations.withOid(session, table.oid()).stream()
                    .flatMap(Relation::tree)
                    .map(Relation::oid)
                    .collect(Collectors.toSet());
        });
        // The log is ahead of this look at the catalogue, which lacks a partition that has just been made.
        if (departed.stream().anyMatch(partition -> present.contains(partition.oid()))) {
            throw new Undecided();
        }
        return true;
    }

    private boolean leftWithRows(long oid) {
        PostgresBaseline.Part then = earlier.parts().get(oid);
        PostgresBaseline.Part now = state.parts().get(oid);
        if (then == null || (now != null && now.link() == then.link())) {
            return false;
        }
        // A partitioned partition has no file. If it is gone, its own partitions answer for their rows.
        return then.fileNode() == 0 ? now != null : !(earlier.wasEmpty(oid) && isUnwritten(oid));
    }

    private Optional<Relation> attachedWithRows(Relation parent) {
        for (Relation part : parent.partitions()) {
            boolean attached = isNew(part)
                    && !server.read(session -> session.isTrue(BORN_A_PARTITION, part.oid(), part.linkVersion()));
            if (attached && part.leaves().stream().anyMatch(leaf -> broughtRows(leaf, part.linkVersion()))) {
                return Optional.of(part);
            }
            Optional<Relation> below = attachedWithRows(part);
            if (below.isPresent()) {
                return below;
            }
        }
        return Optional.empty();
    }

    /**
     * A row with a later transaction id than the attachment's may still have been written before it, under a savepoint or
     * by another session. So the partition came empty only if its first row is by the first transaction that the log has.
     */
    private boolean broughtRows(Relation leaf, long link) {
        // A row that looks younger than now has wrapped around.
        if (hasRow(leaf, "age(xmin) NOT BETWEEN 0 AND age('" + link + "'::xid) - 1")) {
            return true;
        }
        List<Long> firstRow = server.read(session -> session.query(
                "SELECT xmin::text::int8" + rowsOf(session, leaf) + " ORDER BY ctid LIMIT 1", row -> row.getLong(1)));
        if (!firstRow.isEmpty()) {
            requireLogRead.run();
        }
        return sightings
                .partition(table.oid(), leaf.oid())
                .map(ObservedTables.Partition::firstTransaction)
                .map(first -> precedes(first, link) || !List.of(first).containsAll(firstRow))
                .orElse(!firstRow.isEmpty());
    }

    private Optional<Relation> truncatedAlone() {
        List<Relation> leaves = table.leaves();
        List<Relation> renewed = leaves.stream().filter(this::hasNewStorage).toList();
        Optional<Relation> emptied = renewed.stream()
                .filter(leaf -> !hasSurvivor(leaf))
                .filter(leaf -> !((isNew(leaf) || earlier.wasEmpty(leaf.oid())) && isUnwritten(leaf.oid())))
                .findFirst();
        boolean wholeTable = emptied.isPresent() && renewed.size() == leaves.size();
        return wholeTable && isOneKnownStatement() ? Optional.empty() : emptied;
    }

    /** Whether all partitions got new storage from one logged truncate, or from one change to the table's columns. */
    private boolean isOneKnownStatement() {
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
        return altered || lastTruncate().equals(Optional.of(transaction));
    }

    private boolean hasUntouchedSequence() {
        return server.read(session ->
                session.majorVersion() >= 15 && session.isTrue(HAS_UNTOUCHED_SEQUENCE, table.oid(), earlier.horizon()));
    }

    /** Whether a truncate in the log made the table's present file, with no rewrite after it. */
    private boolean gotFileFromTruncate() {
        return lastTruncate().filter(this::endedWithItsTruncate).isPresent();
    }

    private boolean endedWithItsTruncate(long transaction) {
        List<Rewrite> rewrites = server.read(session -> session.query(
                LAST_REWRITE,
                row -> new Rewrite(row.getLong("relfilenode"), row.getObject("command", Long.class)),
                transaction,
                table.oid()));
        if (rewrites.isEmpty() || rewrites.get(0).fileNode() != table.fileNode()) {
            throw new Undecided();
        }
        Long command = rewrites.get(0).command();
        // Rows that are as old as their file were put there by a rewrite in the same transaction.
        return command != null
                && !hasRow(table, "xmin = '" + transaction + "'::xid AND cmin::text::int8 <= " + command);
    }

    private Optional<Long> lastTruncate() {
        requireLogRead.run();
        return sightings.lastTruncate(table.oid());
    }

    private boolean isUnwritten(long partition) {
        requireLogRead.run();
        return sightings.partition(table.oid(), partition).isEmpty();
    }

    private boolean isNew(Relation part) {
        PostgresBaseline.Part then = earlier.parts().get(part.oid());
        return then == null || then.link() != part.linkVersion();
    }

    private boolean hasNewStorage(Relation leaf) {
        PostgresBaseline.Part then = earlier.parts().get(leaf.oid());
        // A table's first storage is numbered like the table.
        return leaf.fileNode() != (then == null ? leaf.oid() : then.fileNode());
    }

    /** VACUUM FULL and CLUSTER keep each row's transaction id. No id outlasts a truncate or a rewrite by ALTER TABLE. */
    private boolean hasSurvivor(Relation leaf) {
        return hasRow(leaf, "age(xmin) > age('" + earlier.horizon() + "'::xid)");
    }

    private boolean hasRow(Relation leaf, String condition) {
        return server.read(
                session -> session.isTrue("SELECT EXISTS (SELECT" + rowsOf(session, leaf) + " AND " + condition + ")"));
    }

    /** Reads through the partitioned table, since a grant on it does not reach its partitions. The bounds prune the others. */
    private String rowsOf(PostgresSession session, Relation leaf) {
        String bounds = session.queryOne(
                "SELECT coalesce(pg_get_partition_constraintdef(?::int8::oid), 'true')",
                row -> row.getString(1),
                leaf.oid());
        return " FROM " + table.from() + " WHERE tableoid = " + leaf.oid() + " AND " + bounds;
    }

    /** Transaction ids wrap around at 32 bits. */
    private static boolean precedes(long transaction, long other) {
        return (int) (transaction - other) < 0;
    }

    private record Rewrite(long fileNode, @Nullable Long command) {}

    /** The answer needs a later look. */
    static final class Undecided extends RuntimeException {
        private static final long serialVersionUID = 1;
    }
}
