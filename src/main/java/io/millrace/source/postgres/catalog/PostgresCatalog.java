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
import io.millrace.source.EmbeddingSource;
import io.millrace.source.EmbeddingSource.Relationships;
import io.millrace.source.postgres.connection.PostgresConnections;
import io.millrace.source.postgres.connection.PostgresQuoting;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Discovery. */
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
    public String howToLogOldValues(Table table, List<Column> columns) {
        TableName name = table.schema().name();
        Relation relation =
                server.read(session -> Relations.named(session, List.of(name))).get(name);
        List<TableName> parts = relation == null
                ? List.of(name)
                : PostgresTable.identityRelations(relation).stream()
                        .map(Relation::name)
                        .toList();
        // An index would log less, but it would take the place of the key by which other subscribers find rows.
        return parts.stream().map(PostgresCatalog::replicaIdentityFullStatement).collect(Collectors.joining(" "));
    }

    @Override
    public Relationships relationships(Table table) {
        return server.readInOneSnapshot(
                session -> Constraints.read(session, table.schema().id()));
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
