package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import io.millrace.model.problem.Problem;
import io.millrace.util.Bytes;
import java.util.List;

/** Builds the keys of default hashes. It is not thread-safe, and each result is valid only until the next call. */
public final class KeyWriter {
    private final List<RowShape.Field> fields;
    private final ValueWriter[] values;
    private final boolean[] escaped;
    private final byte[] head;
    private final byte[] separator;
    private final byte[] tail;
    private final Bytes key = new Bytes(64);
    private final Bytes value = new Bytes(64);

    public KeyWriter(KeyNaming naming, List<RowShape.Field> fields, BinaryEncoding binary) {
        KeyPattern pattern = KeyPattern.of(
                naming, fields.stream().map(RowShape.Field::column).toList(), binary);
        this.fields = fields;
        values = fields.stream().map(field -> new ValueWriter(field, binary)).toArray(ValueWriter[]::new);
        escaped = new boolean[values.length];
        for (int part = 0; part < escaped.length; part++) {
            escaped[part] = pattern.escapes(fields.get(part).column());
        }
        head = pattern.head().getBytes(UTF_8);
        separator = pattern.separator().getBytes(UTF_8);
        tail = pattern.tail().getBytes(UTF_8);
    }

    public Bytes of(Row row) {
        for (int part = 0; part < values.length; part++) {
            if (!row.hasValue(values[part].cell())) {
                throw withoutValue(fields.get(part)).exception();
            }
            begin(part);
            if (escaped[part]) {
                value.clear();
                values[part].text(row, value);
                escape(value.array(), value.size(), separator[0], key);
            } else {
                values[part].text(row, key);
            }
        }
        return key.append(tail);
    }

    /** Builds the key from the values of the key columns as a hash stores them. */
    public Bytes ofStored(List<byte[]> stored) {
        for (int part = 0; part < values.length; part++) {
            begin(part);
            if (escaped[part]) {
                escape(stored.get(part), stored.get(part).length, separator[0], key);
            } else {
                key.append(stored.get(part));
            }
        }
        return key.append(tail);
    }

    private void begin(int part) {
        if (part == 0) {
            key.clear();
        }
        key.append(part == 0 ? head : separator);
    }

    static void escape(byte[] text, int length, byte separator, Bytes key) {
        for (int at = 0; at < length; at++) {
            if (text[at] == '\\' || text[at] == separator) {
                key.append('\\');
            }
            key.append(text[at]);
        }
    }

    private static Problem withoutValue(RowShape.Field field) {
        return new Problem(
                Problem.Code.SOURCE_TABLE,
                "A row has no value in the key column '" + field.column().name() + "', so it has no key in Redis.",
                "Choose key columns that are never NULL and that the source logs with every change.");
    }
}
