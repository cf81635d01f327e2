package io.millrace.source.postgres.catalog;

import io.millrace.model.change.TableName;
import io.millrace.source.postgres.connection.PostgresSession;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A row of {@code pg_publication}, with the tables and schemas that it publishes.
 *
 * @param version the transaction that last changed its options, name or owner
 * @param owner the id of its owner
 * @param edits the number of dead row versions in {@code pg_publication}; see {@link #onlyChangedOwner}
 * @param owned whether the account may alter it
 * @param generatedColumns whether it publishes stored generated columns
 * @param members the listed tables, by id. With {@code allTables}, they are PostgreSQL 19's EXCEPT list.
 * @param publishedTables what {@code pg_publication_tables} lists, which is read only if there is an EXCEPT list
 * @param schemas for each schema that it publishes as a whole, the id of that membership
 */
public record Publication(
        long oid,
        long version,
        long owner,
        long edits,
        String comment,
        boolean owned,
        boolean allTables,
        boolean allOperations,
        boolean viaRoot,
        boolean generatedColumns,
        Map<Long, Member> members,
        Set<TableName> publishedTables,
        Map<Long, Long> schemas) {

    /** From this version on, an update fails if the replica identity has a generated column that is not published. */
    public static final int FIRST_WITH_GENERATED_COLUMNS = 18;

    private static final int FIRST_WITH_FILTERS = 15;

    public static Optional<Publication> read(PostgresSession session, String name) {
        boolean supportsFilters = session.majorVersion() >= FIRST_WITH_FILTERS;
        Map<Long, Member> members = session
                .query(
                        """
                        SELECT r.oid, r.prrelid, n.nspname, c.relname, %s AS filtered
                        FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
                        JOIN pg_class c ON c.oid = r.prrelid JOIN pg_namespace n ON n.oid = c.relnamespace
                        WHERE p.pubname = ?::name
                        """.formatted(supportsFilters ? "r.prqual IS NOT NULL OR r.prattrs IS NOT NULL" : "false"),
                        row -> new Member(
                                row.getLong("oid"),
                                row.getLong("prrelid"),
                                new TableName(row.getString("nspname"), row.getString("relname")),
                                row.getBoolean("filtered")),
                        name)
                .stream()
                .collect(Collectors.toMap(Member::table, member -> member));
        List<Map.Entry<Long, Long>> schemas = !supportsFilters
                ? List.of()
                : session.query("""
                        SELECT s.pnnspid, s.oid FROM pg_publication p
                        JOIN pg_publication_namespace s ON s.pnpubid = p.oid WHERE p.pubname = ?::name
                        """, row -> Map.entry(row.getLong(1), row.getLong(2)), name);
        return session
                .query(
                        """
                        SELECT oid, xmin::text::int8 AS version, puballtables, pubviaroot, pubowner,
                               (SELECT (max(ctid)::text::point)[1]::int8 - count(*) FROM pg_publication) AS edits,
                               coalesce(obj_description(oid, 'pg_publication'), '') AS comment,
                               pg_has_role(pubowner, 'USAGE') AS owned,
                               pubinsert AND pubupdate AND pubdelete AND pubtruncate AS all_operations,
                               to_jsonb(p) ->> 'pubgencols' = 's' AS generated
                        FROM pg_publication p WHERE pubname = ?::name
                        """,
                        row -> new Publication(
                                row.getLong("oid"),
                                row.getLong("version"),
                                row.getLong("pubowner"),
                                row.getLong("edits"),
                                row.getString("comment"),
                                row.getBoolean("owned"),
                                row.getBoolean("puballtables"),
                                row.getBoolean("all_operations"),
                                row.getBoolean("pubviaroot"),
                                row.getBoolean("generated"),
                                members,
                                row.getBoolean("puballtables") && !members.isEmpty() ? tables(session, name) : Set.of(),
                                schemas.stream().collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue))),
                        name)
                .stream()
                .findFirst();
    }

    /** The view opens each table, so it is slow and waits for locks. It is queried only if there is an EXCEPT list. */
    private static Set<TableName> tables(PostgresSession session, String name) {
        return Set.copyOf(session.query(
                "SELECT schemaname, tablename FROM pg_publication_tables WHERE pubname = ?::name",
                row -> new TableName(row.getString(1), row.getString(2)),
                name));
    }

    public boolean includes(Relation table) {
        if (allTables && !members.isEmpty()) {
            // Without publish_via_partition_root, the view lists the partitions in place of their root.
            return table.tree().map(Relation::name).anyMatch(publishedTables::contains);
        }
        return allTables || members.containsKey(table.oid()) || schemas.containsKey(table.schemaOid());
    }

    /** Returns whether the table has a row filter or a column list. */
    public boolean hasFilter(Relation table) {
        Member member = members.get(table.oid());
        return member != null && member.filtered();
    }

    /** Returns whether the log has the partition's changes under the name of a table above it. */
    public boolean publishesViaAncestor(Relation partition) {
        boolean withAncestors = allTables
                || schemas.containsKey(partition.schemaOid())
                || partition.ancestors().stream().anyMatch(members::containsKey);
        return viaRoot && !partition.ancestors().isEmpty() && withAncestors;
    }

    /**
     * Returns a text that changes whenever the table's publishing does, or an empty one if the log lacks some of its
     * changes. Two equal stamps therefore prove that the table was fully published in between.
     */
    public String stamp(Relation table) {
        if (!includes(table)
                || hasFilter(table)
                || publishesViaAncestor(table)
                || !allOperations
                || (table.isPartitioned() && !viaRoot)) {
            return "";
        }
        Member member = members.get(table.oid());
        long membership = member != null ? member.oid() : schemas.getOrDefault(table.schemaOid(), 0L);
        return oid + "/" + version + "/" + membership;
    }

    /**
     * Returns whether the table's earlier {@link #stamp} differs only because the publication got a new owner. Every
     * edit leaves one dead row version, so options that were changed and changed back would have left more.
     */
    public boolean onlyChangedOwner(Relation table, String earlierStamp, long earlierOwner, long earlierEdits) {
        return owner != earlierOwner
                && edits == earlierEdits + 1
                && withoutVersion(earlierStamp).equals(withoutVersion(stamp(table)));
    }

    /** Returns whether the table is published by name, as opposed to with its schema or the whole database. */
    public boolean lists(Relation table) {
        return !allTables && members.containsKey(table.oid());
    }

    private static String withoutVersion(String stamp) {
        return stamp.replaceFirst("/\\d+/", "/");
    }

    /** A row of {@code pg_publication_rel}. */
    public record Member(long oid, long table, TableName name, boolean filtered) {}
}
