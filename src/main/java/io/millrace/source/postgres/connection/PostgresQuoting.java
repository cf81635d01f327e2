package io.millrace.source.postgres.connection;

import io.millrace.model.change.TableName;
import java.util.Collection;
import java.util.stream.Collectors;

/** Quotes names and texts for the places where PostgreSQL takes no parameter. */
public final class PostgresQuoting {
    private PostgresQuoting() {}

    public static String identifier(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    public static String identifiers(Collection<String> names) {
        return names.stream().map(PostgresQuoting::identifier).collect(Collectors.joining(", "));
    }

    public static String table(TableName table) {
        return identifier(table.schema()) + "." + identifier(table.name());
    }

    /** Every {@link PostgresSession} sets {@code standard_conforming_strings}, so a backslash is plain text. */
    public static String literal(String text) {
        return "'" + text.replace("'", "''") + "'";
    }
}
