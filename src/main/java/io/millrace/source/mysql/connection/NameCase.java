package io.millrace.source.mysql.connection;

import io.millrace.model.change.TableName;

/**
 * How a server compares the names of databases and tables. Where {@code lower_case_table_names} is not 0, the
 * catalogue, the binlog, a statement and a foreign key may each spell the same table differently.
 */
public enum NameCase {
    SENSITIVE,
    INSENSITIVE;

    /** Returns the form in which all spellings of one name are equal. */
    public String fold(String name) {
        if (this == SENSITIVE) {
            return name;
        }
        // The server folds each character by itself, which String.toLowerCase does not.
        return name.codePoints()
                .map(Character::toLowerCase)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
    }

    public TableName fold(TableName table) {
        return new TableName(fold(table.schema()), fold(table.name()));
    }
}
