package io.millrace.source.postgres.value;

import io.millrace.change.Row;
import java.nio.ByteBuffer;
import java.util.List;

/** Reads the lines of {@code COPY}'s text format: tabs between fields, {@code \N} for NULL, backslash escapes. */
public final class CopyText {
    private final PgType[] types;
    private final Row.Builder row = new Row.Builder();

    public CopyText(List<PgType> types) {
        this.types = types.toArray(PgType[]::new);
    }

    /** Overwrites the line, which ends in a newline. */
    public Row read(ByteBuffer line) {
        byte[] text = line.array();
        int at = line.arrayOffset() + line.position();
        int end = line.arrayOffset() + line.limit() - 1;
        for (PgType type : types) {
            int start = at;
            while (at < end && text[at] != '\t' && text[at] != '\\') {
                at++;
            }
            int valueEnd = at;
            if (at == start && text[at] == '\\' && text[at + 1] == 'N') {
                row.addNull();
                at += "\\N\t".length();
                continue;
            }
            while (at < end && text[at] != '\t') {
                byte next = text[at++];
                text[valueEnd++] = next == '\\' ? unescape(text[at++]) : next;
            }
            Values.append(type, text, start, valueEnd, row.value());
            row.endValue();
            at++;
        }
        return row.build();
    }

    /** The server writes no octal or hexadecimal escapes. */
    private static byte unescape(byte letter) {
        return switch (letter) {
            case 'b' -> '\b';
            case 'f' -> '\f';
            case 'n' -> '\n';
            case 'r' -> '\r';
            case 't' -> '\t';
            case 'v' -> 0x0b;
            default -> letter;
        };
    }
}
