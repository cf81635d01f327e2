package io.millrace.redis.layout;

import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.Transaction;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Setting.TrimStrategy;
import io.millrace.model.pipeline.Settings;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Destination;
import io.millrace.redis.Encoder;
import io.millrace.redis.format.KeyWriter;
import io.millrace.redis.format.Resp;
import io.millrace.util.Bytes;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Encodes each change as one stream entry. */
final class StreamEncoder implements Encoder {
    private final String partId;
    private final String stream;
    private final Settings settings;
    private final RowShape shape;
    private final Clock clock;
    private final KeyWriter keys;
    private final EntryLayout layout;
    private final boolean withBefore;
    private final boolean withMarkers;
    private final boolean trimsByAge;
    private final int openingWords;
    private final LastEncoded<Long> opening;

    StreamEncoder(Destination destination, RowShape shape, Clock clock) {
        this.partId = destination.partId();
        this.stream = destination.streamKey();
        this.settings = destination.settings();
        this.shape = shape;
        this.clock = clock;
        keys = new KeyWriter(destination.naming(), shape.keys(), settings.get(Setting.BINARY_ENCODING));
        layout = switch (settings.get(Setting.LAYOUT)) {
            case FLAT -> new FlatLayout(destination, shape);
            case JSON -> new JsonLayout(destination, shape);
            case DEBEZIUM -> new DebeziumLayout(destination, shape);
        };
        // Without a key, only the old row says which row an update or a delete is about.
        withBefore = shape.keys().isEmpty()
                || settings.get(Setting.INCLUDE_BEFORE_IMAGE)
                || settings.get(Setting.LAYOUT) == Setting.StreamLayout.DEBEZIUM;
        withMarkers = settings.get(Setting.EMIT_TRUNCATE_MARKERS);
        trimsByAge = settings.get(Setting.TRIM_STRATEGY) == TrimStrategy.MINID;
        openingWords = openingAt(0).length;
        opening = new LastEncoded<>(second -> Resp.words(openingAt(second)));
    }

    @Override
    public void change(Change change, CommandBuffer out) {
        Row before = withBefore ? change.before() : Row.NONE;
        switch (change.operation()) {
            case INSERT -> append(Operation.INSERT, change, 0, change.after(), Row.NONE, out);
            case UPDATE -> {
                if (shape.movesKey(change)) {
                    append(Operation.DELETE, change, 0, Encoders.oldKey(change, shape), before, out);
                    append(Operation.INSERT, change, 1, change.after(), Row.NONE, out);
                } else {
                    append(Operation.UPDATE, change, 0, change.after(), before, out);
                }
            }
            case DELETE -> append(Operation.DELETE, change, 0, change.before(), before, out);
            case TRUNCATE -> marker(change.transaction(), change.position(), out);
        }
    }

    @Override
    public void remove(byte[] key, CommandBuffer out) {
        throw new UnsupportedOperationException("Nothing is ever removed from a stream");
    }

    @Override
    public void copyMarker(Position cut, CommandBuffer out) {
        marker(null, cut, out);
    }

    @Override
    public void copied(Row row, Position cut, long number, CommandBuffer out) {
        append(new ChangeEntry(Operation.INSERT, null, cut, number, row, keyOf(row), Row.NONE, clock.millis()), out);
    }

    @Override
    public byte[] key(Row row) {
        Bytes key = keyOf(row);
        return key == null ? new byte[0] : layout.name(row, key);
    }

    private @Nullable Bytes keyOf(Row row) {
        return shape.keys().isEmpty() ? null : keys.of(row);
    }

    private void marker(@Nullable Transaction transaction, Position position, CommandBuffer out) {
        if (withMarkers) {
            append(
                    new ChangeEntry(
                            Operation.TRUNCATE, transaction, position, 0, Row.NONE, null, Row.NONE, clock.millis()),
                    out);
        }
    }

    private void append(Operation operation, Change change, int index, Row row, Row before, CommandBuffer out) {
        append(
                new ChangeEntry(
                        operation,
                        change.transaction(),
                        change.position(),
                        index,
                        row,
                        keyOf(row),
                        before,
                        clock.millis()),
                out);
    }

    private void append(ChangeEntry entry, CommandBuffer out) {
        Bytes wire = Resp.array(out.begin(partId), openingWords + 2 * layout.fieldCount(entry));
        layout.write(entry, wire.append(opening.of(trimsByAge ? entry.writtenMillis() / 1000 : 0)));
    }

    /** Returns the {@code XADD} command up to its first field. Trimming by age makes it depend on the time. */
    private String[] openingAt(long second) {
        List<String> words = new ArrayList<>(List.of("XADD", stream));
        TrimStrategy strategy = settings.get(Setting.TRIM_STRATEGY);
        if (strategy != TrimStrategy.NONE) {
            if (settings.get(Setting.TRIM_ACKED_ONLY)) {
                words.add("ACKED");
            }
            long threshold = trimsByAge
                    ? 1000 * Math.max(0, second - settings.get(Setting.TRIM_RETENTION_SECONDS))
                    : settings.get(Setting.TRIM_MAX_LEN);
            words.addAll(List.of(
                    strategy.name(), settings.get(Setting.TRIM_APPROXIMATE) ? "~" : "=", Long.toString(threshold)));
        }
        words.add("*");
        return words.toArray(String[]::new);
    }

    /** Writes the fields of a stream entry in one of the layouts. */
    interface EntryLayout {
        /** Returns the key by which a consumer of the entries identifies the row. */
        default byte[] name(Row row, Bytes documentKey) {
            return documentKey.toByteArray();
        }

        int fieldCount(ChangeEntry entry);

        void write(ChangeEntry entry, Bytes out);
    }
}
