package io.millrace.source.postgres.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowLimit;
import io.millrace.model.change.Unreadable;
import io.millrace.source.postgres.connection.ServerEncoding;

/** Makes cells of the values that one server sends, for copies and changes alike. */
public record CellReader(ServerEncoding encoding, RowLimit limit) {
    /** Adds the value between {@code start} and {@code end}, or the reason why it cannot. It may overwrite the value. */
    public void add(PgType type, byte[] text, int start, int end, Row.Builder row) {
        if (type.arrayKey() && text[start] == '[') {
            row.addUnreadable(Unreadable.KEY_WITH_BOUNDS);
            return;
        }
        if (encoding.isAlreadyUtf8(text, start, end)) {
            ValueConverter.append(type, text, start, end, row.value());
            row.endValue();
            return;
        }
        long length = encoding.utf8Length(text, start, end);
        if (length == ServerEncoding.NOT_CONVERTIBLE) {
            row.addUnreadable(Unreadable.NOT_TEXT);
        } else if (!limit.admits(row.value().size(), length)) {
            row.addUnreadable(Unreadable.tooLarge(row.value().size() + length));
        } else {
            ValueConverter.append(type, encoding.toUtf8(text, start, end, (int) length), 0, (int) length, row.value());
            row.endValue();
        }
    }

    /**
     * Decodes a table's or column's name. One without a UTF-8 form gets replacement characters, and so matches nothing.
     */
    public String name(byte[] text, int start, int end) {
        long length = encoding.isAlreadyUtf8(text, start, end)
                ? ServerEncoding.NOT_CONVERTIBLE
                : encoding.utf8Length(text, start, end);
        return length == ServerEncoding.NOT_CONVERTIBLE
                ? new String(text, start, end - start, UTF_8)
                : new String(encoding.toUtf8(text, start, end, (int) length), UTF_8);
    }
}
