package io.millrace.source.postgres.catalog;

import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.problem.Problem;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.postgres.value.PgType;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A {@link Table} with the catalogue rows behind it.
 *
 * @param attributes one for each of the table's columns
 * @param types one for each of the table's columns
 */
public record PostgresTable(Table table, Relation relation, List<PgAttribute> attributes, List<PgType> types) {
    private static final String UNIQUE_KEYS = """
            SELECT indrelid, indisprimary, indimmediate, (indkey::int2[])[0:indnkeyatts - 1]::int4[] AS key
            FROM pg_index
            WHERE indrelid = ANY (?::int8[]::oid[]) AND indisunique AND indisvalid AND indpred IS NULL
              AND indexprs IS NULL AND (indimmediate OR indisprimary)
            ORDER BY indisprimary DESC, indexrelid
            """;

    /** Leaves out the tables that do not exist. */
    public static Map<TableName, PostgresTable> read(PostgresSession session, Collection<TableName> names) {
        Collection<Relation> relations = Relations.named(session, names).values();
        List<Long> oids = relations.stream().map(Relation::oid).toList();
        Map<Long, List<PgAttribute>> attributes = PgAttribute.read(session, oids);
        PgTypes types = PgTypes.read(
                session,
                attributes.values().stream()
                        .flatMap(List::stream)
                        .map(PgAttribute::type)
                        .toList());
        Map<Long, List<Index>> indexes = session
                .query(
                        UNIQUE_KEYS,
                        row -> new Index(
                                row.getLong("indrelid"),
                                row.getBoolean("indisprimary"),
                                row.getBoolean("indimmediate"),
                                SqlArrays.list(row, "key", Integer[].class)),
                        SqlArrays.oids(oids))
                .stream()
                .collect(Collectors.groupingBy(Index::table));
        Map<TableName, PostgresTable> descriptions = new HashMap<>();
        for (Relation relation : relations) {
            List<PgAttribute> live = attributes.getOrDefault(relation.oid(), List.of()).stream()
                    .filter(attribute -> !attribute.dropped())
                    .toList();
            descriptions.put(
                    relation.name(), of(relation, live, types, indexes.getOrDefault(relation.oid(), List.of())));
        }
        return descriptions;
    }

    public static PostgresTable require(PostgresSession session, TableName name) {
        PostgresTable description = read(session, List.of(name)).get(name);
        if (description == null) {
            throw missing(name).exception();
        }
        return description;
    }

    public static Problem missing(TableName name) {
        return new Problem(
                Problem.Code.SOURCE_TABLE,
                "The table " + name + " does not exist at the source.",
                "Create it or give it its name back, or delete the entity.");
    }

    /** Finds a column by its id, or by its name if the id is unknown or of another table. Returns -1 if it is gone. */
    public int indexOf(Column column, long tableId) {
        boolean byId = column.id() != Column.UNKNOWN_ID && tableId == relation.oid();
        for (int i = 0; i < attributes.size(); i++) {
            PgAttribute attribute = attributes.get(i);
            if (byId ? attribute.number() == column.id() : attribute.name().equals(column.name())) {
                return i;
            }
        }
        return -1;
    }

    private static PostgresTable of(
            Relation relation, List<PgAttribute> attributes, PgTypes types, List<Index> indexes) {
        Map<Integer, Column> byNumber = new HashMap<>();
        Set<Integer> nullable = attributes.stream()
                .filter(attribute -> attribute.detail().nullable())
                .map(PgAttribute::number)
                .collect(Collectors.toSet());
        List<Column> columns = attributes.stream()
                .map(attribute -> attribute.column(types.get(attribute.type())))
                .toList();
        columns.forEach(column -> byNumber.put(column.id(), column));
        List<Relation> identityRelations = identityRelations(relation);
        Table table = new Table(
                new TableSchema(relation.name(), relation.oid(), columns),
                !relation.isTable()
                        ? Table.Kind.VIEW
                        : relation.ancestors().isEmpty() ? Table.Kind.TABLE : Table.Kind.PARTITION,
                attributes.stream().map(PgAttribute::detail).toList(),
                indexes.stream()
                        .filter(Index::primary)
                        .flatMap(index -> index.columns(byNumber).stream())
                        .toList(),
                indexes.stream()
                        .filter(index ->
                                index.immediate() && index.key().stream().noneMatch(nullable::contains))
                        .map(index -> index.columns(byNumber))
                        .distinct()
                        .toList(),
                indexes.stream()
                        .filter(Index::immediate)
                        .map(index -> index.columns(byNumber))
                        .toList(),
                columns.stream()
                        .filter(column -> column.logged() && relation.isTable())
                        .filter(column -> identityRelations.stream()
                                .allMatch(part -> part.identity().covers(column.name())))
                        .collect(Collectors.toUnmodifiableSet()));
        return new PostgresTable(
                table,
                relation,
                attributes,
                attributes.stream()
                        .map(attribute -> attribute.arrayKey()
                                ? types.get(attribute.type()).asKeyType()
                                : types.get(attribute.type()))
                        .toList());
    }

    /**
     * Returns the relations whose replica identity decides what the log has of an old row. The leaves write the row,
     * but the root's identity decides whether a NULL in it means NULL or "not logged".
     */
    static List<Relation> identityRelations(Relation relation) {
        return relation.tree()
                .filter(part -> part.oid() == relation.oid() || !part.isPartitioned())
                .toList();
    }

    private record Index(long table, boolean primary, boolean immediate, List<Integer> key) {
        List<Column> columns(Map<Integer, Column> byNumber) {
            return key.stream().distinct().map(byNumber::get).toList();
        }
    }
}
