package io.millrace.redis.layout;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Setting;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Destination;
import io.millrace.redis.TargetSession.DeadLetters;
import io.millrace.redis.format.InternalKeys;
import io.millrace.redis.format.KeyWriter;
import io.millrace.redis.format.Resp;
import io.millrace.util.Bytes;

/** Encodes a bad row, with its expression and error, as an entry of the dead-letter stream. */
final class DeadLetterWriter implements DeadLetters {

    /** A larger row is left out of its entry. Together with the cap on entries, this bounds the stream's memory. */
    private static final int MAX_ROW_BYTES = 16 * 1024;

    private final String partId;
    private final byte[] opening;
    private final RowShape shape;
    private final KeyWriter keys;
    private final ColumnFields columns;

    DeadLetterWriter(Destination destination, RowShape shape, InternalKeys internalKeys) {
        Setting.BinaryEncoding binary = destination.settings().get(Setting.BINARY_ENCODING);
        String stream = destination.settings().get(Setting.DEAD_LETTER_KEY);
        this.partId = destination.partId();
        this.opening = Resp.words(
                "XADD",
                stream.isEmpty() ? internalKeys.deadLetters() : stream,
                "MAXLEN",
                "~",
                "" + destination.settings().get(Setting.DEAD_LETTER_MAX_LEN),
                "*",
                "entity",
                destination.entityName(),
                "key");
        this.shape = shape;
        this.keys = new KeyWriter(destination.naming(), shape.keys(), binary);
        this.columns = new ColumnFields(shape.fields(), binary, null);
    }

    @Override
    public void add(Row row, String expression, String error, CommandBuffer out) {
        boolean hasKey = !shape.keys().isEmpty() && shape.keys().stream().allMatch(key -> row.hasValue(key.cell()));
        Bytes wire = Resp.array(out.begin(partId, CommandBuffer.Stage.DEAD_LETTER), 16)
                .append(opening);
        Resp.bulk(wire, hasKey ? keys.of(row) : new Bytes(0));
        int opened = Resp.open(wire.append(Resp.words("expression", expression, "error", error, "row")));
        if (columns.room(row) > MAX_ROW_BYTES) {
            wire.append("null");
        } else {
            columns.jsonObject(row, wire);
        }
        Resp.close(wire, opened);
    }
}
