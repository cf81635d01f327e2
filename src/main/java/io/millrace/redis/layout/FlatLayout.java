package io.millrace.redis.layout;

import static java.util.Objects.requireNonNull;

import io.millrace.model.change.Operation;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.Transaction;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.redis.Destination;
import io.millrace.redis.format.Metadata;
import io.millrace.redis.format.Resp;
import io.millrace.redis.layout.Fields.Gap;
import io.millrace.util.Bytes;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Metadata fields, then one field per column. */
final class FlatLayout implements EntryLayout {
    /** Room for the metadata that follows the key. */
    private static final int METADATA = 1024;

    private final Map<Metadata, byte[]> names = new EnumMap<>(Metadata.class);
    private final Map<Operation, byte[]> liveOpenings;
    private final Map<Operation, byte[]> snapshotOpenings;
    private final Fields columns;
    private final Fields keys;
    private final Fields keyColumns;
    private final boolean withPosition;
    private final LastEncoded<Long> written;
    private final LastEncoded<Transaction> source;
    private final BiConsumer<Row, Bytes> keysJson;

    FlatLayout(Destination destination, RowShape shape) {
        Settings settings = destination.settings();
        Setting.BinaryEncoding binary = settings.get(Setting.BINARY_ENCODING);
        String prefix = settings.get(Setting.METADATA_PREFIX);
        for (Metadata metadata : Metadata.values()) {
            names.put(metadata, Resp.words(metadata.fieldName(prefix)));
        }
        liveOpenings = openings(prefix, false, destination.entityName());
        snapshotOpenings = openings(prefix, true, destination.entityName());
        columns = new Fields(
                shape.fields(),
                binary,
                settings.get(Setting.STREAM_NULL_VALUE) == Setting.StreamNulls.SENTINEL
                        ? settings.get(Setting.NULL_SENTINEL)
                        : null,
                Stream.of(Metadata.values())
                        .map(metadata -> metadata.fieldName(prefix))
                        .toList());
        keys = new Fields(shape.keys(), binary, null);
        keysJson = keys::jsonObject;
        keyColumns = new Fields(
                shape.fields().stream()
                        .filter(field -> shape.keys().stream().anyMatch(key -> key.cell() == field.cell()))
                        .toList(),
                binary,
                null);
        withPosition = settings.get(Setting.INCLUDE_POSITION);
        String writtenAt = Metadata.TS_MS.fieldName(prefix);
        String committedAt = Metadata.SOURCE_TS_MS.fieldName(prefix);
        String transactionId = Metadata.TRANSACTION.fieldName(prefix);
        written = new LastEncoded<>(millis -> Resp.words(writtenAt, millis.toString()));
        source = new LastEncoded<>(transaction ->
                Resp.words(committedAt, Long.toString(transaction.commitMillis()), transactionId, transaction.id()));
    }

    @Override
    public int fieldCount(Entry entry) {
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
    public void write(Entry entry, Bytes out) {
        Row row = entry.row();
        out.append(requireNonNull((entry.isSnapshot() ? snapshotOpenings : liveOpenings).get(entry.operation())));
        Bytes key = entry.key();
        if (key != null) {
            Resp.bulk(name(Metadata.KEY, out), key);
            json(Metadata.KEYS, keysJson, row, out);
        }
        out.reserve((hasColumns(entry) ? columns.room(row) : 0) + entry.before().byteSize() + METADATA);
        out.append(written.of(entry.writtenMillis()));
        Transaction transaction = entry.transaction();
        if (transaction != null) {
            out.append(source.of(transaction));
        }
        if (withPosition) {
            name(Metadata.POSITION, out).append(Resp.words(entry.positionText()));
        }
        if (entry.before().isPresent()) {
            json(Metadata.BEFORE, columns::jsonObject, entry.before(), out);
        }
        if (hasColumns(entry)) {
            columns.pairs(row, out);
            gaps(Metadata.NULLS, Gap.NULL, row, out);
            gaps(Metadata.UNCHANGED, Gap.UNCHANGED, row, out);
        } else if (row.isPresent()) {
            keyColumns.pairs(row, out);
        }
    }

    /** A delete has the columns that identify its row, which without a key are all of them. */
    private static boolean hasColumns(Entry entry) {
        return entry.hasAfter() || (entry.key() == null && entry.row().isPresent());
    }

    private void gaps(Metadata field, Gap gap, Row row, Bytes out) {
        if (columns.count(row, gap) > 0) {
            json(field, (cells, json) -> columns.jsonNames(cells, gap, json), row, out);
        }
    }

    private void json(Metadata field, BiConsumer<Row, Bytes> writer, Row row, Bytes out) {
        int opened = Resp.open(name(field, out));
        writer.accept(row, out);
        Resp.close(out, opened);
    }

    private Bytes name(Metadata field, Bytes out) {
        return out.append(requireNonNull(names.get(field)));
    }

    private static Map<Operation, byte[]> openings(String prefix, boolean snapshot, String entityName) {
        Map<Operation, byte[]> openings = new EnumMap<>(Operation.class);
        for (Operation operation : Operation.values()) {
            openings.put(
                    operation,
                    Resp.words(
                            Metadata.OP.fieldName(prefix),
                            operation.name().toLowerCase(Locale.ROOT),
                            Metadata.SNAPSHOT.fieldName(prefix),
                            Boolean.toString(snapshot),
                            Metadata.ENTITY.fieldName(prefix),
                            entityName));
        }
        return openings;
    }
}
