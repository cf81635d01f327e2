package io.millrace.redis.layout;

import io.millrace.model.change.Row;
import io.millrace.model.pipeline.Output;
import io.millrace.redis.format.ArgumentWriter;
import io.millrace.redis.format.Codecs;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.util.Bytes;

/** Writes the whole row as a JSON object. */
final class RowDocument implements ArgumentWriter {

    private final ColumnFields fields;
    private final boolean asJavaString;

    RowDocument(ParsedOutput parsed) {
        fields = new ColumnFields(parsed.shape().fields(), parsed.binary(), null);
        asJavaString = parsed.output().valueCodec() == Output.Codec.JAVA_OBJECT;
    }

    @Override
    public boolean applies(Row row) {
        return true;
    }

    @Override
    public void append(Row row, Bytes out) {
        if (asJavaString) {
            Bytes json = new Bytes(fields.room(row));
            fields.jsonObject(row, json);
            out.append(Codecs.text(Output.Codec.JAVA_OBJECT, json.toString()));
        } else {
            out.reserve(fields.room(row));
            fields.jsonObject(row, out);
        }
    }
}
