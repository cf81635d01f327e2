package io.millrace.source.mysql.connection;

import io.millrace.model.change.TableName;
import java.util.Collections;

/** Quotes identifiers and builds parameter lists, so that no name can be read as SQL. */
public final class MysqlQuoting {
    private MysqlQuoting() {}

    public static String identifier(String name) {
        return '`' + name.replace("`", "``") + '`';
    }

    public static String table(TableName table) {
        return identifier(table.schema()) + "." + identifier(table.name());
    }

    public static String placeholders(int count) {
        return "(" + String.join(",", Collections.nCopies(count, "?")) + ")";
    }
}
