package io.millrace.source.postgres.catalog;

import io.millrace.model.change.TableName;
import io.millrace.source.postgres.connection.PostgresSession;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.Collectors;

/** Reads any number of {@link Relation}s in one query. */
public final class Relations {
    private static final String BY_NAME = """
            SELECT c.oid FROM unnest(?::text[], ?::text[]) AS wanted(schema, name)
            JOIN pg_namespace n ON n.nspname = wanted.schema::name AND n.nspname::text = wanted.schema
            JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = wanted.name::name
            WHERE c.relname::text = wanted.name AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
            """;

    /** This query walks pg_inherits, because pg_partition_tree() takes locks and ignores the snapshot. */
    private static final String TREES = """
            WITH RECURSIVE tree(oid, parent, link) AS (
                SELECT oid, 0::oid, 0::int8 FROM (%s) AS roots(oid)
              UNION
                SELECT i.inhrelid, i.inhparent, i.xmin::text::int8
                FROM tree JOIN pg_inherits i ON i.inhparent = tree.oid
                JOIN pg_class c ON c.oid = i.inhrelid AND c.relispartition)
            SELECT tree.parent, tree.link, c.oid, n.nspname, c.relname, c.relnamespace, c.relkind, c.relfilenode,
                   c.relpersistence = 'p' AS logged, pg_has_role(c.relowner, 'USAGE') AS owned,
                   (SELECT xmin::text::int8 FROM pg_type WHERE oid = c.reltype) AS name_version, c.reltoastrelid,
                   (SELECT max(xmin::text::int8) FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid
                    AND refclassid = 'pg_namespace'::regclass) AS schema_version,
                   CASE WHEN c.relispartition THEN
                       ARRAY(SELECT relid::oid::int8 FROM pg_partition_ancestors(c.oid) WHERE relid <> c.oid)
                   END AS ancestors,
                   c.relreplident = 'f' AS is_full, identity.*
            FROM tree JOIN pg_class c ON c.oid = tree.oid JOIN pg_namespace n ON n.oid = c.relnamespace
            LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
                AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END,
            LATERAL (
                SELECT array_agg(attname::text) FILTER (WHERE c.relreplident <> 'f') AS key,
                       bool_or(attgenerated = 's') AS stored, bool_or(attgenerated = 'v') AS virtual
                FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0
                AND (c.relreplident = 'f' OR attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1]))) AS identity
            ORDER BY c.oid
            """;

    /** Temporary children are left out, because only their own session sees their rows. */
    private static final String DESCENDANTS = """
            WITH RECURSIVE tree(root, oid) AS (
                SELECT oid, oid FROM (%s) AS roots
              UNION
                SELECT tree.root, c.oid FROM tree JOIN pg_inherits i ON i.inhparent = tree.oid
                JOIN pg_class c ON c.oid = i.inhrelid AND NOT c.relispartition AND c.relpersistence <> 't')
            SELECT rn.nspname, r.relname, n.nspname, c.relname
            FROM tree JOIN pg_class r ON r.oid = tree.root JOIN pg_namespace rn ON rn.oid = r.relnamespace
            JOIN pg_class c ON c.oid = tree.oid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE tree.oid <> tree.root ORDER BY 3, 4
            """.formatted(BY_NAME);

    private Relations() {}

    /** Leaves out the tables that do not exist. */
    public static Map<TableName, Relation> named(PostgresSession session, Collection<TableName> names) {
        return readTrees(session, BY_NAME, parameters(names)).stream()
                .collect(Collectors.toMap(Relation::name, relation -> relation));
    }

    /** Returns the inheritance children, at any depth, of each table that has some. */
    static Map<TableName, List<TableName>> descendants(PostgresSession session, Collection<TableName> names) {
        return session
                .query(
                        DESCENDANTS,
                        row -> Map.entry(
                                new TableName(row.getString(1), row.getString(2)),
                                new TableName(row.getString(3), row.getString(4))),
                        parameters(names))
                .stream()
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
    }

    private static Object[] parameters(Collection<TableName> names) {
        // No name holds a NUL, and the server refuses to even compare one.
        List<TableName> possible =
                names.stream().filter(name -> name.toString().indexOf('\0') < 0).toList();
        String[] schemas = possible.stream().map(TableName::schema).toArray(String[]::new);
        String[] tables = possible.stream().map(TableName::name).toArray(String[]::new);
        return new Object[] {schemas, tables};
    }

    /** Returns an empty list if the relation no longer exists. */
    public static List<Relation> withOid(PostgresSession session, long oid) {
        return readTrees(session, "SELECT ?::int8::oid", oid);
    }

    private static List<Relation> readTrees(PostgresSession session, String roots, Object... parameters) {
        // A partition's row may come before or after its parent's, so both get the same list from this map.
        Map<Long, List<Relation>> byParent = new HashMap<>();
        LongFunction<List<Relation>> below = parent -> byParent.computeIfAbsent(parent, oid -> new ArrayList<>());
        session.query(
                TREES.formatted(roots),
                row -> below.apply(row.getLong("parent")).add(relation(row, below.apply(row.getLong("oid")))),
                parameters);
        return below.apply(0);
    }

    private static Relation relation(ResultSet row, List<Relation> partitions) throws SQLException {
        return new Relation(
                row.getLong("oid"),
                new TableName(row.getString("nspname"), row.getString("relname")),
                row.getLong("relnamespace"),
                row.getString("relkind").charAt(0),
                row.getBoolean("logged"),
                row.getBoolean("owned"),
                row.getLong("relfilenode"),
                row.getLong("reltoastrelid"),
                row.getLong("name_version"),
                row.getLong("schema_version"),
                row.getLong("link"),
                new Relation.Identity(
                        row.getBoolean("is_full"),
                        SqlArrays.list(row, "key", String[].class),
                        row.getBoolean("stored"),
                        row.getBoolean("virtual")),
                SqlArrays.list(row, "ancestors", Long[].class),
                Collections.unmodifiableList(partitions));
    }
}
