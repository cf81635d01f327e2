package io.millrace.source.postgres.value;

import io.millrace.model.change.Row;
import io.millrace.model.change.Unreadable;
import io.millrace.model.problem.Malformed;
import io.millrace.source.postgres.connection.CopyStream;
import io.millrace.util.Bytes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the lines of {@code COPY}'s text format: tabs between fields, {@code \N} for NULL, backslash escapes. */
public final class CopyText {
    private static final int CHUNK = 64 << 10;

    private final PgType[] types;
    private final CellReader cells;
    private final Row.Builder row = new Row.Builder();

    public CopyText(List<PgType> types, CellReader cells) {
        this.types = types.toArray(PgType[]::new);
        this.cells = cells;
    }

    /** Reads the stream's current line, from the position of its data on. */
    public Row read(CopyStream stream) {
        return stream.isOversized() ? stream.readRest(this::readLarge) : read(stream.data());
    }

    /** Parses a line that ends in a newline, and overwrites it while unescaping. */
    public Row read(ByteBuffer line) {
        return read(line, Map.of());
    }

    /** Keeps the fields that the limit admits. A tab or a newline within a value is escaped, so a bare one ends a field. */
    private Row readLarge(InputStream line) throws IOException {
        Bytes kept = new Bytes(CHUNK);
        Map<Integer, Unreadable> dropped = new HashMap<>();
        byte[] chunk = new byte[CHUNK];
        int field = 0;
        int fieldStart = 0;
        long length = 0;
        for (int count = line.read(chunk); count >= 0; count = line.read(chunk)) {
            for (int at = 0; at < count; at++) {
                int start = at;
                while (at < count && chunk[at] != '\t' && chunk[at] != '\n') {
                    at++;
                }
                length += at - start;
                boolean admitted = cells.limit().admits(fieldStart, length);
                if (admitted) {
                    kept.append(chunk, start, at - start);
                }
                if (at < count) {
                    if (!admitted) {
                        kept.truncate(fieldStart);
                        dropped.put(field, Unreadable.tooLarge(fieldStart + length));
                    }
                    fieldStart = kept.append(chunk[at]).size();
                    field++;
                    length = 0;
                }
            }
        }
        return read(ByteBuffer.wrap(kept.array(), 0, kept.size()), dropped);
    }

    /** @param dropped the fields that were emptied because they were too large, by their index */
    private Row read(ByteBuffer line, Map<Integer, Unreadable> dropped) {
        try {
            return fields(line, dropped);
        } catch (RuntimeException failure) {
            throw Malformed.fromSource("a line of COPY", failure);
        }
    }

    private Row fields(ByteBuffer line, Map<Integer, Unreadable> dropped) {
        byte[] text = line.array();
        int at = line.arrayOffset() + line.position();
        int end = line.arrayOffset() + line.limit() - 1;
        for (int field = 0; field < types.length; field++) {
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
            Unreadable tooLarge = dropped.isEmpty() ? null : dropped.get(field);
            if (tooLarge == null) {
                cells.add(types[field], text, start, valueEnd, row);
            } else {
                row.addUnreadable(tooLarge);
            }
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
