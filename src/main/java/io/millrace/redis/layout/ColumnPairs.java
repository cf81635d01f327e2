package io.millrace.redis.layout;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Settings;
import io.millrace.redis.StaleFields;
import io.millrace.redis.format.ArgumentWriter;
import io.millrace.redis.format.Codecs;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Resp;
import io.millrace.redis.format.Template;
import io.millrace.redis.format.TemplateWriter;
import io.millrace.util.Bytes;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes one hash field for each column, with an output's codecs. */
final class ColumnPairs implements OutputArguments {

    private final int[] cells;
    private final byte[][] names;
    private final ArgumentWriter[] values;
    private final byte @Nullable [] forNull;
    private final List<byte[]> stale;

    ColumnPairs(ParsedOutput parsed, Settings settings, StaleFields staleFields) {
        Output output = parsed.output();
        List<RowShape.Field> fields = parsed.shape().fields();
        String nullText = ColumnFields.forNullInHash(settings);
        cells = fields.stream().mapToInt(RowShape.Field::cell).toArray();
        names = fields.stream()
                .map(field -> Codecs.text(output.fieldCodec(), field.name()))
                .toArray(byte[][]::new);
        values = fields.stream()
                .map(field -> new TemplateWriter(
                        Template.column(field.name()), parsed.shape(), output.valueCodec(), parsed.binary(), false))
                .toArray(ArgumentWriter[]::new);
        forNull = nullText == null ? null : Codecs.text(output.valueCodec(), nullText);
        stale = staleFields.fields().stream()
                .map(name -> Codecs.text(output.fieldCodec(), name))
                .toList();
    }

    @Override
    public boolean applies(Row row) {
        return true;
    }

    @Override
    public int count(Row row) {
        int words = 0;
        for (int cell : cells) {
            words += row.hasValue(cell) || (forNull != null && row.isNull(cell)) ? 2 : 0;
        }
        return words;
    }

    @Override
    public void write(Row row, Bytes wire) {
        for (int i = 0; i < cells.length; i++) {
            if (row.hasValue(cells[i])) {
                Resp.bulk(wire, names[i]);
                values[i].bulk(row, wire);
            } else if (forNull != null && row.isNull(cells[i])) {
                Resp.bulk(wire, names[i]);
                Resp.bulk(wire, forNull);
            }
        }
    }

    /** Returns the fields that the row's hash must not have. */
    List<byte[]> unwanted(Row row) {
        if (forNull != null) {
            return stale;
        }
        List<byte[]> unwanted = new ArrayList<>(stale);
        for (int i = 0; i < cells.length; i++) {
            if (row.isNull(cells[i])) {
                unwanted.add(names[i]);
            }
        }
        return unwanted;
    }
}
