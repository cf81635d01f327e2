package io.millrace.redis.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.Operation;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.Transaction;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.redis.Destination;
import io.millrace.redis.format.Resp;
import io.millrace.redis.layout.ColumnFields.Gap;
import io.millrace.redis.layout.StreamEncoder.EntryLayout;
import io.millrace.util.Bytes;
import io.millrace.util.JsonStrings;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** Writes a stream entry as one field that holds a JSON object. */
final class JsonLayout implements EntryLayout {
    private static final byte[] NULL = bytes("null");
    private static final byte[] TRUE = bytes("true");
    private static final byte[] FALSE = bytes("false");
    private static final byte[] WRITTEN = bytes(",\"ts_ms\":");
    private static final byte[] NO_SOURCE = bytes(",\"source_ts_ms\":null,\"transaction\":null");
    private static final byte[] KEYS = bytes(",\"keys\":");
    private static final byte[] AFTER = bytes(",\"after\":");
    private static final byte[] BEFORE = bytes(",\"before\":");
    private static final byte[] UNCHANGED = bytes(",\"unchanged\":");
    private static final Map<Operation, byte[]> OPENINGS = new EnumMap<>(Operation.class);

    static {
        for (Operation operation : Operation.values()) {
            OPENINGS.put(
                    operation, bytes("{\"op\":\"" + operation.name().toLowerCase(Locale.ROOT) + "\",\"snapshot\":"));
        }
    }

    private final byte[] field;
    private final byte[] entityAndKey;
    private final ColumnFields columns;
    private final ColumnFields keys;
    private final boolean withPosition;
    private final LastEncoded<Transaction> source = new LastEncoded<>(transaction -> bytes(",\"source_ts_ms\":"
            + transaction.commitMillis() + ",\"transaction\":" + JsonStrings.quote(transaction.id())));

    JsonLayout(Destination destination, RowShape shape) {
        Settings settings = destination.settings();
        field = Resp.words(settings.get(Setting.PAYLOAD_FIELD));
        entityAndKey = bytes(",\"entity\":" + JsonStrings.quote(destination.entityName()) + ",\"key\":");
        columns = new ColumnFields(shape.fields(), settings.get(Setting.BINARY_ENCODING), null);
        keys = new ColumnFields(shape.keys(), settings.get(Setting.BINARY_ENCODING), null);
        withPosition = settings.get(Setting.INCLUDE_POSITION);
    }

    @Override
    public int fieldCount(ChangeEntry entry) {
        return 1;
    }

    @Override
    public void write(ChangeEntry entry, Bytes out) {
        Row after = entry.hasAfter() ? entry.row() : Row.NONE;
        int opened = Resp.open(out.append(field));
        out.append(Objects.requireNonNull(OPENINGS.get(entry.operation())));
        out.append(entry.isSnapshot() ? TRUE : FALSE).append(entityAndKey);
        Bytes key = entry.key();
        if (key == null) {
            out.append(NULL);
        } else {
            JsonStrings.string(out, key.array(), 0, key.size());
        }
        out.append(WRITTEN).appendDigits(entry.writtenMillis());
        Transaction transaction = entry.transaction();
        out.append(transaction == null ? NO_SOURCE : source.of(transaction));
        if (withPosition) {
            out.append(",\"position\":\"" + entry.positionText() + "\"");
        }
        object(keys, key == null ? Row.NONE : entry.row(), out.append(KEYS));
        out.reserve(columns.room(after) + columns.room(entry.before()));
        object(columns, after, out.append(AFTER));
        object(columns, entry.before(), out.append(BEFORE));
        if (after.isPresent() && columns.count(after, Gap.UNCHANGED) > 0) {
            columns.jsonNames(after, Gap.UNCHANGED, out.append(UNCHANGED));
        }
        Resp.close(out.append('}'), opened);
    }

    private static void object(ColumnFields fields, Row row, Bytes out) {
        if (row.isPresent()) {
            fields.jsonObject(row, out);
        } else {
            out.append(NULL);
        }
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
