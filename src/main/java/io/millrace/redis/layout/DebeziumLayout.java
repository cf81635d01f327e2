package io.millrace.redis.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.Transaction;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.redis.Destination;
import io.millrace.redis.format.Resp;
import io.millrace.redis.layout.StreamEncoder.EntryLayout;
import io.millrace.util.Bytes;
import io.millrace.util.JsonStrings;
import java.util.List;

/** Writes entries as Debezium Server's Redis sink does with schemas off, with the row's key and the change envelope. */
final class DebeziumLayout implements EntryLayout {

    private static final byte[] KEY = Resp.words("key");
    private static final byte[] VALUE = Resp.words("value");
    private static final byte[] NO_KEY = Resp.words("default");
    private static final byte[] NULL = bytes("null");
    private static final byte[] UNAVAILABLE = bytes("\"__debezium_unavailable_value\"");
    private static final byte[] BEFORE = bytes("{\"before\":");
    private static final byte[] AFTER = bytes(",\"after\":");
    private static final byte[] UNCHANGED = bytes(",\"unchanged\":");
    private static final byte[] OPERATION = bytes("},\"transaction\":null,\"op\":\"");

    private final boolean extended;
    private final boolean withPosition;
    private final byte[] source;
    private final ColumnFields columns;
    private final ColumnFields keys;
    private final LastEncoded<Long> copied =
            new LastEncoded<>(millis -> bytes(",\"snapshot\":\"true\",\"txId\":null" + times(millis)));
    private final LastEncoded<Transaction> committed =
            new LastEncoded<>(transaction -> bytes(",\"snapshot\":\"false\",\"txId\":"
                    + (transaction.id().matches("[1-9][0-9]*") ? transaction.id() : JsonStrings.quote(transaction.id()))
                    + times(transaction.commitMillis())));
    private final LastEncoded<Long> written = new LastEncoded<>(millis -> bytes("\"" + times(millis) + "}"));

    DebeziumLayout(Destination destination, RowShape shape) {
        Settings settings = destination.settings();
        extended = settings.get(Setting.MESSAGE_FORMAT) == Setting.MessageFormat.EXTENDED;
        withPosition = settings.get(Setting.INCLUDE_POSITION);
        source = bytes(",\"source\":{\"connector\":\"millrace\",\"name\":"
                + JsonStrings.quote(settings.get(Setting.STREAM_KEY_PREFIX))
                + ",\"schema\":" + JsonStrings.quote(destination.naming().scope())
                + ",\"table\":" + JsonStrings.quote(destination.naming().collection())
                + ",\"entity\":" + JsonStrings.quote(destination.entityName()));
        columns = new ColumnFields(documentsAsText(shape.fields()), settings.get(Setting.BINARY_ENCODING), null);
        keys = new ColumnFields(documentsAsText(shape.keys()), settings.get(Setting.BINARY_ENCODING), null);
    }

    @Override
    public byte[] name(Row row, Bytes documentKey) {
        Bytes name = new Bytes(32);
        keys.jsonObject(row, name);
        return name.toByteArray();
    }

    @Override
    public int fieldCount(ChangeEntry entry) {
        return extended ? 2 : 1;
    }

    @Override
    public void write(ChangeEntry entry, Bytes out) {
        if (extended) {
            out.append(KEY);
        }
        if (entry.key() == null) {
            out.append(NO_KEY);
        } else {
            int opened = Resp.open(out);
            keys.jsonObject(entry.row(), out);
            Resp.close(out, opened);
        }
        int opened = Resp.open(extended ? out.append(VALUE) : out);
        envelope(entry, out);
        Resp.close(out, opened);
    }

    private void envelope(ChangeEntry entry, Bytes out) {
        Row before = entry.operation() == Operation.DELETE ? entry.row() : entry.before();
        Row after = entry.hasAfter() ? entry.row() : Row.NONE;
        out.reserve(columns.room(before) + columns.room(after));
        image(before, NULL, out.append(BEFORE));
        image(after, UNAVAILABLE, out.append(AFTER));
        Transaction transaction = entry.transaction();
        out.append(source).append(transaction == null ? copied.of(entry.writtenMillis()) : committed.of(transaction));
        if (withPosition) {
            out.append(",\"position\":\"" + entry.positionText() + "\"");
        }
        if (after.isPresent() && columns.count(after, ColumnFields.Gap.UNCHANGED) > 0) {
            columns.jsonNames(after, ColumnFields.Gap.UNCHANGED, out.append(UNCHANGED));
        }
        char operation = switch (entry.operation()) {
            case INSERT -> entry.isSnapshot() ? 'r' : 'c';
            case UPDATE -> 'u';
            case DELETE -> 'd';
            case TRUNCATE -> 't';
        };
        out.append(OPERATION).append(operation).append(written.of(entry.writtenMillis()));
    }

    private void image(Row row, byte[] forUnchanged, Bytes out) {
        if (row.isPresent()) {
            columns.jsonObject(row, forUnchanged, out);
        } else {
            out.append(NULL);
        }
    }

    /** Treats JSON columns as text, because Debezium sends them as strings. */
    private static List<RowShape.Field> documentsAsText(List<RowShape.Field> fields) {
        return fields.stream()
                .map(field -> field.column().type() == DataType.MAP
                        ? new RowShape.Field(
                                field.name(),
                                new Column(Column.UNKNOWN_ID, field.name(), DataType.STRING, "text", true),
                                field.cell())
                        : field)
                .toList();
    }

    private static String times(long millis) {
        return ",\"ts_ms\":" + millis + ",\"ts_us\":" + millis * 1000 + ",\"ts_ns\":" + millis * 1_000_000;
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
