package io.millrace.source.postgres.catalog;

import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.source.postgres.connection.PostgresSession;
import io.millrace.source.postgres.value.PgType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A row of {@code pg_attribute}: a column, or the gap that a dropped one left.
 *
 * @param arrayKey whether the column is a NOT NULL array in a unique index
 * @param version the transaction that last altered the column
 */
public record PgAttribute(
        long table,
        int number,
        String name,
        long type,
        boolean dropped,
        boolean generated,
        boolean arrayKey,
        long version,
        Table.Detail detail) {

    private static final String QUERY = """
            SELECT a.attrelid, a.attnum, a.attname, a.atttypid, a.attisdropped, a.attgenerated <> '' AS generated,
                   a.xmin::text::int8 AS version, NOT a.attnotnull AS nullable, a.attidentity <> '' AS identity,
                   t.typcategory = 'A' AND a.attnotnull AND EXISTS (
                       SELECT FROM pg_index WHERE indrelid = a.attrelid AND indisunique
                       AND a.attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])) AS array_key,
                   has_schema_privilege(c.relnamespace, 'USAGE')
                       AND has_column_privilege(a.attrelid, a.attnum, 'SELECT') AS readable,
                   CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.oid END AS base,
                   CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE a.atttypmod END AS modifier
            FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid LEFT JOIN pg_type t ON t.oid = a.atttypid
            WHERE a.attrelid = ANY (?::int8[]::oid[]) AND a.attnum > 0
            ORDER BY a.attrelid, a.attnum
            """;

    private static final int CHARACTER = 1042;
    private static final int VARCHAR = 1043;
    private static final int NUMERIC = 1700;
    private static final int MODIFIER_HEADER = 4;

    /** Returns each table's attributes in column order, by the table's id. */
    public static Map<Long, List<PgAttribute>> read(PostgresSession session, Collection<Long> tables) {
        return session.query(QUERY, PgAttribute::of, SqlArrays.oids(tables)).stream()
                .collect(Collectors.groupingBy(PgAttribute::table));
    }

    public Column column(PgType resolved) {
        return new Column(number, name, resolved.dataType(), resolved.name(), !generated);
    }

    private static PgAttribute of(ResultSet row) throws SQLException {
        long base = row.getLong("base");
        int modifier = Math.max(0, row.getInt("modifier") - MODIFIER_HEADER);
        // The scale is a signed number of 11 bits.
        int scale = ((modifier & 0x7ff) ^ 0x400) - 0x400;
        return new PgAttribute(
                row.getLong("attrelid"),
                row.getInt("attnum"),
                row.getString("attname"),
                row.getLong("atttypid"),
                row.getBoolean("attisdropped"),
                row.getBoolean("generated"),
                row.getBoolean("array_key"),
                row.getLong("version"),
                new Table.Detail(
                        row.getBoolean("nullable"),
                        row.getBoolean("identity"),
                        row.getBoolean("readable"),
                        base == CHARACTER || base == VARCHAR ? modifier : 0,
                        base == NUMERIC ? modifier >> 16 : 0,
                        base == NUMERIC ? scale : 0));
    }
}
