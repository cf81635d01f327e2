package io.millrace.source.binlog.value;

import io.millrace.change.Column;
import java.util.List;
import java.util.Locale;

/**
 * All that is needed to read a column, from the catalogue or from the binlog.
 *
 * @param characterSet the server's name for it; {@code binary} where there is none
 * @param labels of an ENUM or a SET
 * @param bits of a BIT
 */
public record Attribute(
        String name, String typeName, boolean unsigned, String characterSet, List<String> labels, int bits) {

    /** Columns have no identity but their name, in which case does not count. */
    public static int idOf(String name) {
        int hash = name.toLowerCase(Locale.ROOT).hashCode();
        return hash == Column.UNKNOWN_ID ? -1 : hash;
    }

    public Form form() {
        return SqlType.named(typeName).form();
    }

    public Column column() {
        SqlType type = SqlType.named(typeName);
        return new Column(idOf(name), name, unsigned ? type.unsigned() : type.signed(), typeName, true);
    }
}
