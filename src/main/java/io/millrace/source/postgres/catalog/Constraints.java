package io.millrace.source.postgres.catalog;

import io.millrace.model.change.TableName;
import io.millrace.source.EmbeddingSource.Relationships;
import io.millrace.source.postgres.connection.PostgresSession;
import java.util.Set;

/** Reads a table's {@link Relationships}. */
final class Constraints {
    /** The names of a table's columns, from an array of their numbers. */
    private static final String COLUMN_NAMES = """
            ARRAY(SELECT attname::text FROM unnest(%s) WITH ORDINALITY AS listed(number, place)
                  JOIN pg_attribute ON attrelid = %s AND attnum = number ORDER BY place)""";

    /** A key that leads to a partitioned table has a row for each partition as well, which are left out. */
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

    private Constraints() {}

    static Relationships read(PostgresSession session, long table) {
        return new Relationships(
                session.query(
                        FOREIGN_KEYS,
                        row -> new Relationships.ForeignKey(
                                SqlArrays.list(row, "columns", String[].class),
                                new TableName(row.getString("nspname"), row.getString("relname")),
                                SqlArrays.list(row, "target_columns", String[].class)),
                        table),
                session.query(
                        UNIQUE_COLUMNS, row -> Set.copyOf(SqlArrays.list(row, "columns", String[].class)), table));
    }
}
