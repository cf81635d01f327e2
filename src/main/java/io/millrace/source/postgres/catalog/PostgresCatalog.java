package io.millrace.source.postgres.catalog;

import static io.millrace.model.change.DataType.ARRAY;
import static io.millrace.model.change.DataType.BIG_DECIMAL;
import static io.millrace.model.change.DataType.BOOLEAN;
import static io.millrace.model.change.DataType.BYTE_ARRAY;
import static io.millrace.model.change.DataType.DOUBLE;
import static io.millrace.model.change.DataType.FLOAT;
import static io.millrace.model.change.DataType.INT;
import static io.millrace.model.change.DataType.LOCAL_DATE;
import static io.millrace.model.change.DataType.LOCAL_DATE_TIME;
import static io.millrace.model.change.DataType.LOCAL_TIME;
import static io.millrace.model.change.DataType.LONG;
import static io.millrace.model.change.DataType.MAP;
import static io.millrace.model.change.DataType.OFFSET_DATE_TIME;
import static io.millrace.model.change.DataType.OFFSET_TIME;
import static io.millrace.model.change.DataType.SHORT;
import static io.millrace.model.change.DataType.STRING;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.problem.Fix;
import io.millrace.source.EmbeddingSource;
import io.millrace.source.EmbeddingSource.Relationships;
import io.millrace.source.postgres.connection.PostgresConnections;
import io.millrace.source.postgres.connection.PostgresQuoting;
import io.millrace.source.postgres.connection.PostgresSession;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Lists and describes the schemas, tables and constraints from which entities are configured. */
public final class PostgresCatalog implements EmbeddingSource.JoinCatalog {
    private static final Map<DataType, List<String>> TYPE_NAMES = Map.ofEntries(
            Map.entry(STRING, List.of("text", "character varying", "character", "uuid", "inet", "bit", "interval")),
            Map.entry(BOOLEAN, List.of("boolean")),
            Map.entry(SHORT, List.of("smallint")),
            Map.entry(INT, List.of("integer")),
            Map.entry(LONG, List.of("bigint", "oid")),
            Map.entry(FLOAT, List.of("real")),
            Map.entry(DOUBLE, List.of("double precision")),
            Map.entry(BIG_DECIMAL, List.of("numeric")),
            Map.entry(LOCAL_DATE, List.of("date")),
            Map.entry(LOCAL_TIME, List.of("time without time zone")),
            Map.entry(LOCAL_DATE_TIME, List.of("timestamp without time zone")),
            Map.entry(OFFSET_TIME, List.of("time with time zone")),
            Map.entry(OFFSET_DATE_TIME, List.of("timestamp with time zone")),
            Map.entry(BYTE_ARRAY, List.of("bytea")),
            Map.entry(ARRAY, List.of("text[]", "integer[]")),
            Map.entry(MAP, List.of("jsonb", "json", "hstore")));

    /** This expression turns an array of column numbers into the columns' names. */
    private static final String COLUMN_NAMES = """
            ARRAY(SELECT attname::text FROM unnest(%s) WITH ORDINALITY AS listed(number, place)
                  JOIN pg_attribute ON attrelid = %s AND attnum = number ORDER BY place)""";

    /** A foreign key to a partitioned table also has a row for each partition. This query leaves those out. */
    private static final String FOREIGN_KEYS =
            """
            SELECT DISTINCT %s AS columns, nspname, relname, %s AS target_columns
            FROM pg_constraint k JOIN pg_class c ON c.oid = confrelid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE conrelid = ?::int8::oid AND contype = 'f'
              AND NOT EXISTS (SELECT FROM pg_constraint above WHERE above.oid = k.conparentid AND above.conrelid = k.conrelid)
            ORDER BY 1
            """.formatted(COLUMN_NAMES.formatted("conkey", "conrelid"), COLUMN_NAMES.formatted("confkey", "confrelid"));

    private static final String UNIQUE_COLUMNS =
            """
            SELECT %s AS columns FROM pg_index
            WHERE indrelid = ?::int8::oid AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
            """.formatted(COLUMN_NAMES.formatted("(indkey::int2[])[0:indnkeyatts - 1]", "indrelid"));

    private final PostgresConnections server;

    public PostgresCatalog(PostgresConnections server) {
        this.server = server;
    }

    @Override
    public List<String> schemas() {
        return server.read(session -> session.query(
                "SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' ORDER BY 1",
                row -> row.getString(1)));
    }

    @Override
    public String defaultSchema() {
        return "public";
    }

    @Override
    public List<TableName> tables(String schema) {
        if (schema.indexOf('\0') >= 0) {
            return List.of();
        }
        return server.read(session -> session.query("""
                SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                WHERE nspname::text = ? AND relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY 1
                """, row -> new TableName(schema, row.getString(1)), schema));
    }

    @Override
    public Map<TableName, Table> describe(Collection<TableName> tables) {
        return server.readInOneSnapshot(session -> PostgresTable.read(session, tables)).entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, entry -> entry.getValue().table()));
    }

    @Override
    public List<String> howToLogOldValues(Table table, List<Column> columns) {
        TableName name = table.schema().name();
        Relation relation =
                server.read(session -> Relations.named(session, List.of(name))).get(name);
        List<TableName> parts = relation == null
                ? List.of(name)
                : PostgresTable.identityRelations(relation).stream()
                        .map(Relation::name)
                        .toList();
        // USING INDEX would log less, but would replace the key by which other subscribers find rows.
        return parts.stream().map(PostgresCatalog::replicaIdentityFullStatement).toList();
    }

    @Override
    public Fix howToRead(Table table, List<Column> columns) {
        return server.read(session -> missingGrants(session, server.user(), table, columns));
    }

    /** Offers only the grants that the session's role lacks to read those columns. */
    public static Fix missingGrants(PostgresSession session, String role, Table table, List<Column> columns) {
        TableName name = table.schema().name();
        String to = " TO " + PostgresQuoting.identifier(role) + ";";
        List<String> lacking = session.query(
                """
                SELECT 'USAGE' FROM pg_class WHERE oid = ?::int8::oid AND NOT has_schema_privilege(relnamespace, 'USAGE')
                UNION SELECT 'SELECT' FROM pg_attribute
                WHERE attrelid = ?::int8::oid AND attname = ANY (?::name[]) AND NOT has_column_privilege(attrelid, attnum, 'SELECT')
                """,
                row -> row.getString(1),
                table.schema().id(),
                table.schema().id(),
                columns.stream().map(Column::name).toArray(String[]::new));
        Fix usage = lacking.contains("USAGE")
                ? Fix.run(
                        "It lacks USAGE on the schema. Run:",
                        "GRANT USAGE ON SCHEMA " + PostgresQuoting.identifier(name.schema()) + to)
                : Fix.NONE;
        return lacking.contains("SELECT")
                ? usage.then(Fix.run(
                        "Exclude the columns on which it lacks SELECT, or run:",
                        "GRANT SELECT ON " + PostgresQuoting.table(name) + to))
                : usage;
    }

    @Override
    public Relationships relationships(Table table) {
        long oid = table.schema().id();
        return server.readInOneSnapshot(session -> new Relationships(
                session.query(
                        FOREIGN_KEYS,
                        row -> new Relationships.ForeignKey(
                                SqlArrays.list(row, "columns", String[].class),
                                new TableName(row.getString("nspname"), row.getString("relname")),
                                SqlArrays.list(row, "target_columns", String[].class)),
                        oid),
                session.query(UNIQUE_COLUMNS, row -> Set.copyOf(SqlArrays.list(row, "columns", String[].class)), oid)));
    }

    @Override
    public Map<TableName, List<TableName>> descendants(Collection<TableName> tables) {
        return tables.isEmpty() ? Map.of() : server.autocommit(session -> Relations.descendants(session, tables));
    }

    @Override
    public boolean canJoin(Column one, Column other) {
        return one.sourceType().equals(other.sourceType())
                || Set.of(SHORT, INT, LONG).containsAll(List.of(one.type(), other.type()))
                || Set.of("text", "character varying").containsAll(List.of(one.sourceType(), other.sourceType()));
    }

    @Override
    public Map<DataType, List<String>> typeNames() {
        return new EnumMap<>(TYPE_NAMES);
    }

    public static String replicaIdentityFullStatement(TableName table) {
        return "ALTER TABLE " + PostgresQuoting.table(table) + " REPLICA IDENTITY FULL;";
    }
}
