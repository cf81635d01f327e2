package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.DataType;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output.Codec;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import io.millrace.util.Bytes;
import io.millrace.util.JsonStrings;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Fills a template with a row's values, and applies the output's codec. */
public final class TemplateWriter implements ArgumentWriter {

    private final Codec codec;
    private final byte[][] literals;
    private final ValueWriter[] values;
    private final boolean[] escaped;
    private final @Nullable DataType typeIfAlone;
    private final Bytes value = new Bytes(0);
    private final Bytes uncoded = new Bytes(0);

    /** @param tellsRowsApart whether to escape a value where it could be mistaken for the literal after it */
    public TemplateWriter(
            Template template, RowShape shape, Codec codec, BinaryEncoding binary, boolean tellsRowsApart) {
        List<RowShape.Field> fields = template.fields(shape);
        TemplatePattern pattern = TemplatePattern.of(template, shape, codec, binary);
        this.codec = codec;
        typeIfAlone = template.isOneColumn() ? fields.get(0).column().type() : null;
        BinaryEncoding encoding = typeIfAlone == DataType.BYTE_ARRAY && codec == Codec.JAVA_OBJECT
                ? BinaryEncoding.HEX
                : pattern.binary();
        literals = template.literals().stream()
                .map(literal -> literal.getBytes(UTF_8))
                .toArray(byte[][]::new);
        values = fields.stream().map(field -> new ValueWriter(field, encoding)).toArray(ValueWriter[]::new);
        escaped = new boolean[values.length];
        for (int name = 0; name < values.length; name++) {
            escaped[name] = tellsRowsApart && pattern.escapes(name);
        }
    }

    @Override
    public boolean applies(Row row) {
        for (ValueWriter each : values) {
            if (!row.hasValue(each.cell())) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void bulk(Row row, Bytes out) {
        if (typeIfAlone != null && codec == Codec.STRING) {
            values[0].bulk(row, out);
        } else {
            ArgumentWriter.super.bulk(row, out);
        }
    }

    @Override
    public void append(Row row, Bytes out) {
        if (codec == Codec.STRING || codec == Codec.BYTE) {
            fill(row, out);
        } else if (codec == Codec.JSON && typeIfAlone != null) {
            values[0].json(row, out);
        } else {
            uncoded.clear();
            fill(row, uncoded);
            if (codec == Codec.JSON) {
                JsonStrings.string(out, uncoded.array(), 0, uncoded.size());
            } else {
                out.append(Codecs.javaObject(
                        Objects.requireNonNullElse(typeIfAlone, DataType.STRING), uncoded.toString()));
            }
        }
    }

    private void fill(Row row, Bytes out) {
        out.append(literals[0]);
        for (int name = 0; name < values.length; name++) {
            if (escaped[name]) {
                value.clear();
                values[name].text(row, value);
                KeyWriter.escape(value.array(), value.size(), literals[name + 1][0], out);
            } else {
                values[name].text(row, out);
            }
            out.append(literals[name + 1]);
        }
    }
}
