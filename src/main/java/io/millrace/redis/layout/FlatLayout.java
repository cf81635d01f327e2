package io.millrace.redis.layout;

import static java.util.Objects.requireNonNull;

import io.millrace.model.change.Operation;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.Transaction;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.StreamMetadata;
import io.millrace.redis.Destination;
import io.millrace.redis.format.Resp;
import io.millrace.redis.layout.ColumnFields.Gap;
import io.millrace.redis.layout.StreamEncoder.EntryLayout;
import io.millrace.util.Bytes;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Writes a stream entry as metadata fields, followed by one field for each column. */
final class FlatLayout implements EntryLayout {
    /** The bytes to reserve for the metadata that follows the key. */
    private static final int METADATA = 1024;

    private final Map<StreamMetadata, byte[]> names = new EnumMap<>(StreamMetadata.class);
    private final Map<Operation, byte[]> liveOpenings;
    private final Map<Operation, byte[]> snapshotOpenings;
    private final ColumnFields columns;
    private final ColumnFields keys;
    private final ColumnFields keyColumns;
    private final boolean withPosition;
    private final LastEncoded<Long> written;
    private final LastEncoded<Transaction> source;
    private final BiConsumer<Row, Bytes> keysJson;

    FlatLayout(Destination destination, RowShape shape) {
        Settings settings = destination.settings();
        Setting.BinaryEncoding binary = settings.get(Setting.BINARY_ENCODING);
        String prefix = settings.get(Setting.METADATA_PREFIX);
        for (StreamMetadata metadata : StreamMetadata.values()) {
            names.put(metadata, Resp.words(metadata.fieldName(prefix)));
        }
        liveOpenings = openings(prefix, false, destination.entityName());
        snapshotOpenings = openings(prefix, true, destination.entityName());
        columns = new ColumnFields(
                shape.fields(),
                binary,
                settings.get(Setting.STREAM_NULL_VALUE) == Setting.StreamNulls.SENTINEL
                        ? settings.get(Setting.NULL_SENTINEL)
                        : null,
                Stream.of(StreamMetadata.values())
                        .map(metadata -> metadata.fieldName(prefix))
                        .toList());
        keys = new ColumnFields(shape.keys(), binary, null);
        keysJson = keys::jsonObject;
        keyColumns = new ColumnFields(
                shape.fields().stream()
                        .filter(field -> shape.keys().stream().anyMatch(key -> key.cell() == field.cell()))
                        .toList(),
                binary,
                null);
        withPosition = settings.get(Setting.INCLUDE_POSITION);
        String writtenAt = StreamMetadata.TS_MS.fieldName(prefix);
        String committedAt = StreamMetadata.SOURCE_TS_MS.fieldName(prefix);
        String transactionId = StreamMetadata.TRANSACTION.fieldName(prefix);
        written = new LastEncoded<>(millis -> Resp.words(writtenAt, millis.toString()));
        source = new LastEncoded<>(transaction ->
                Resp.words(committedAt, Long.toString(transaction.commitMillis()), transactionId, transaction.id()));
    }

    @Override
    public int fieldCount(ChangeEntry entry) {
        Row row = entry.row();
        int count = 4
                + (entry.key() != null ? 2 : 0)
                + (entry.isSnapshot() ? 0 : 2)
                + (withPosition ? 1 : 0)
                + (entry.before().isPresent() ? 1 : 0);
        if (hasColumns(entry)) {
            return count
                    + columns.pairCount(row)
                    + Math.min(1, columns.count(row, Gap.NULL))
                    + Math.min(1, columns.count(row, Gap.UNCHANGED));
        }
        return count + (row.isPresent() ? keyColumns.pairCount(row) : 0);
    }

    @Override
    public void write(ChangeEntry entry, Bytes out) {
        Row row = entry.row();
        out.append(requireNonNull((entry.isSnapshot() ? snapshotOpenings : liveOpenings).get(entry.operation())));
        Bytes key = entry.key();
        if (key != null) {
            Resp.bulk(name(StreamMetadata.KEY, out), key);
            json(StreamMetadata.KEYS, keysJson, row, out);
        }
        out.reserve((hasColumns(entry) ? columns.room(row) : 0) + entry.before().byteSize() + METADATA);
        out.append(written.of(entry.writtenMillis()));
        Transaction transaction = entry.transaction();
        if (transaction != null) {
            out.append(source.of(transaction));
        }
        if (withPosition) {
            name(StreamMetadata.POSITION, out).append(Resp.words(entry.positionText()));
        }
        if (entry.before().isPresent()) {
            json(StreamMetadata.BEFORE, columns::jsonObject, entry.before(), out);
        }
        if (hasColumns(entry)) {
            columns.pairs(row, out);
            gaps(StreamMetadata.NULLS, Gap.NULL, row, out);
            gaps(StreamMetadata.UNCHANGED, Gap.UNCHANGED, row, out);
        } else if (row.isPresent()) {
            keyColumns.pairs(row, out);
        }
    }

    /**
     * Whether the entry has all columns. A delete has only those that identify its row, which without a key is all of
     * them.
     */
    private static boolean hasColumns(ChangeEntry entry) {
        return entry.hasAfter() || (entry.key() == null && entry.row().isPresent());
    }

    private void gaps(StreamMetadata field, Gap gap, Row row, Bytes out) {
        if (columns.count(row, gap) > 0) {
            json(field, (cells, json) -> columns.jsonNames(cells, gap, json), row, out);
        }
    }

    private void json(StreamMetadata field, BiConsumer<Row, Bytes> writer, Row row, Bytes out) {
        int opened = Resp.open(name(field, out));
        writer.accept(row, out);
        Resp.close(out, opened);
    }

    private Bytes name(StreamMetadata field, Bytes out) {
        return out.append(requireNonNull(names.get(field)));
    }

    private static Map<Operation, byte[]> openings(String prefix, boolean snapshot, String entityName) {
        Map<Operation, byte[]> openings = new EnumMap<>(Operation.class);
        for (Operation operation : Operation.values()) {
            openings.put(
                    operation,
                    Resp.words(
                            StreamMetadata.OP.fieldName(prefix),
                            operation.name().toLowerCase(Locale.ROOT),
                            StreamMetadata.SNAPSHOT.fieldName(prefix),
                            Boolean.toString(snapshot),
                            StreamMetadata.ENTITY.fieldName(prefix),
                            entityName));
        }
        return openings;
    }
}
