package io.millrace.redis.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import io.millrace.model.pipeline.Settings;
import io.millrace.redis.format.Resp;
import io.millrace.redis.format.ValueWriter;
import io.millrace.util.Bytes;
import io.millrace.util.JsonStrings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes some columns of a row under their names in Redis, as field-value pairs, as a JSON object, or as names alone.
 */
final class ColumnFields {
    private final ValueWriter[] values;
    private final byte[][] names;
    private final byte[][] jsonNames;
    private final byte @Nullable [] forNull;
    private final int overhead;
    private final @Nullable DocumentSplitter splitter;

    /** @param forNull what a pair holds in place of NULL; null to leave the pair out */
    ColumnFields(List<RowShape.Field> fields, BinaryEncoding binary, @Nullable String forNull) {
        this(fields, binary, forNull, List.of());
    }

    /** @param reserved the names of other fields that are written beside these */
    ColumnFields(List<RowShape.Field> all, BinaryEncoding binary, @Nullable String forNull, List<String> reserved) {
        List<RowShape.Field> fields =
                all.stream().filter(field -> !field.column().spreads()).toList();
        splitter = DocumentSplitter.among(all, reserved);
        values = fields.stream().map(field -> new ValueWriter(field, binary)).toArray(ValueWriter[]::new);
        names = fields.stream().map(field -> Resp.words(field.name())).toArray(byte[][]::new);
        jsonNames = fields.stream()
                .map(field -> JsonStrings.quote(field.name()).getBytes(UTF_8))
                .toArray(byte[][]::new);
        this.forNull = forNull == null ? null : Resp.words(forNull);
        int perValue = Resp.MAX_HEADER + (this.forNull == null ? 2 : this.forNull.length);
        int bytes = 0;
        for (byte[] name : names) {
            bytes += name.length + perValue;
        }
        overhead = bytes;
    }

    /** Returns what a hash field holds in place of NULL, or null if the field is left out. */
    static @Nullable String forNullInHash(Settings settings) {
        return switch (settings.get(Setting.HASH_NULL_VALUE)) {
            case EMPTY -> "";
            case SENTINEL -> settings.get(Setting.NULL_SENTINEL);
            case OMIT -> null;
        };
    }

    /**
     * Estimates the size of the row's pairs. Reserving that first keeps a large row from being copied as the buffer
     * grows.
     */
    int room(Row row) {
        int bytes = overhead + (splitter == null || !row.isPresent() ? 0 : splitter.room(row));
        for (int i = 0; i < values.length && row.isPresent(); i++) {
            bytes += row.length(values[i].cell());
        }
        return bytes;
    }

    int pairCount(Row row) {
        int pairs = 0;
        for (ValueWriter value : values) {
            pairs += row.hasValue(value.cell()) || (forNull != null && row.isNull(value.cell())) ? 1 : 0;
        }
        return pairs + (splitter == null ? 0 : splitter.pairCount(row, forNull));
    }

    void pairs(Row row, Bytes out) {
        for (int i = 0; i < values.length; i++) {
            if (row.hasValue(values[i].cell())) {
                values[i].bulk(row, out.append(names[i]));
            } else if (forNull != null && row.isNull(values[i].cell())) {
                out.append(names[i]).append(forNull);
            }
        }
        if (splitter != null) {
            splitter.pairs(row, forNull, out);
        }
    }

    /** Writes the columns as a JSON object, without the unchanged cells. */
    void jsonObject(Row row, Bytes out) {
        jsonObject(row, null, out);
    }

    /** @param forUnchanged the JSON that stands for an unchanged cell; null to leave it out */
    void jsonObject(Row row, byte @Nullable [] forUnchanged, Bytes out) {
        int empty = out.append('{').size();
        for (int i = 0; i < values.length; i++) {
            if (!row.isUnchanged(values[i].cell())) {
                values[i].json(row, member(i, empty, out));
            } else if (forUnchanged != null) {
                member(i, empty, out).append(forUnchanged);
            }
        }
        if (splitter != null) {
            splitter.jsonMembers(row, empty, out);
        }
        out.append('}');
    }

    private Bytes member(int field, int empty, Bytes out) {
        return (out.size() > empty ? out.append(',') : out)
                .append(jsonNames[field])
                .append(':');
    }

    int count(Row row, Gap gap) {
        int count = 0;
        for (ValueWriter value : values) {
            count += has(row, value, gap) ? 1 : 0;
        }
        return count + missingMembers(row, gap).size();
    }

    void names(Row row, Gap gap, Bytes out) {
        for (int i = 0; i < values.length; i++) {
            if (has(row, values[i], gap)) {
                out.append(names[i]);
            }
        }
    }

    void jsonNames(Row row, Gap gap, Bytes out) {
        int empty = out.append('[').size();
        for (int i = 0; i < values.length; i++) {
            if (has(row, values[i], gap)) {
                if (out.size() > empty) {
                    out.append(',');
                }
                out.append(jsonNames[i]);
            }
        }
        for (String name : missingMembers(row, gap)) {
            (out.size() > empty ? out.append(',') : out).append(JsonStrings.quote(name));
        }
        out.append(']');
    }

    private List<String> missingMembers(Row row, Gap gap) {
        return splitter == null || (gap == Gap.NULL && forNull != null) ? List.of() : splitter.missing(row, gap);
    }

    private boolean has(Row row, ValueWriter value, Gap gap) {
        return gap == Gap.UNCHANGED ? row.isUnchanged(value.cell()) : forNull == null && row.isNull(value.cell());
    }

    /** The reason why a column has no field-value pair. */
    enum Gap {
        NULL,
        UNCHANGED
    }
}
