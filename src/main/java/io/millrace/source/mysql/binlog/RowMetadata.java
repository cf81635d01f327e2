package io.millrace.source.mysql.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.source.mysql.value.BinlogStorage;
import io.millrace.source.mysql.value.CharacterSet;
import io.millrace.source.mysql.value.CharacterSets;
import io.millrace.source.mysql.value.MysqlColumn;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;

/** Reads the column metadata that a table map has under {@code binlog_row_metadata = FULL}. */
public final class RowMetadata {
    private static final int SIGNEDNESS = 1;
    private static final int DEFAULT_COLLATION = 2;
    private static final int COLLATIONS = 3;
    private static final int NAMES = 4;
    private static final int SET_LABELS = 5;
    private static final int ENUM_LABELS = 6;
    private static final int DEFAULT_LABEL_COLLATION = 10;
    private static final int LABEL_COLLATIONS = 11;

    private final Map<Integer, ByteBuffer> fields = new HashMap<>();
    private final CharacterSets characterSets;

    private RowMetadata(ByteBuffer in, CharacterSets characterSets) {
        this.characterSets = characterSets;
        while (in.hasRemaining()) {
            fields.put((int) in.get(), BinlogEvent.buffer(BinlogEvent.readLengthEncodedBytes(in)));
        }
    }

    /**
     * Returns the columns, or nothing if the map has no column names.
     *
     * @param geometryHasCollation whether this server counts a geometry among the strings
     */
    public static Optional<List<MysqlColumn>> of(
            TableMap map, CharacterSets characterSets, boolean geometryHasCollation) {
        RowMetadata metadata = new RowMetadata(map.metadata().duplicate(), characterSets);
        return metadata.fields.containsKey(NAMES)
                ? Optional.of(metadata.columns(map.storage(), geometryHasCollation))
                : Optional.empty();
    }

    /** Each field lists only the columns that it applies to, so each kind of column is counted by itself. */
    private List<MysqlColumn> columns(List<BinlogStorage> storages, boolean geometryHasCollation) {
        IntFunction<String> ofStrings = characterSets(DEFAULT_COLLATION, COLLATIONS);
        IntFunction<String> ofLabels = characterSets(DEFAULT_LABEL_COLLATION, LABEL_COLLATIONS);
        List<MysqlColumn> columns = new ArrayList<>();
        int numbers = 0;
        int strings = 0;
        int labelled = 0;
        for (BinlogStorage storage : storages) {
            boolean unsigned = storage.isNumeric() && isUnsigned(numbers++);
            String characterSet = CharacterSet.BINARY;
            List<String> labels = List.of();
            switch (storage.type()) {
                case BinlogStorage.CHAR, BinlogStorage.VARCHAR, BinlogStorage.BLOB ->
                    characterSet = ofStrings.apply(strings++);
                case BinlogStorage.GEOMETRY -> strings += geometryHasCollation ? 1 : 0;
                case BinlogStorage.ENUM, BinlogStorage.SET -> {
                    characterSet = ofLabels.apply(labelled++);
                    labels =
                            labels(field(storage.type() == BinlogStorage.SET ? SET_LABELS : ENUM_LABELS), characterSet);
                }
                default -> {}
            }
            columns.add(new MysqlColumn(
                    new String(BinlogEvent.readLengthEncodedBytes(field(NAMES)), UTF_8),
                    storage.typeName(characterSet.equals(CharacterSet.BINARY)),
                    unsigned,
                    characterSet,
                    labels,
                    storage.type() == BinlogStorage.BIT ? storage.precision() : 0));
        }
        return columns;
    }

    private boolean isUnsigned(int number) {
        return (field(SIGNEDNESS).get(number / 8) & (0x80 >> (number % 8))) != 0;
    }

    /** The server writes whichever is shorter: a default collation with its exceptions, or one for each column. */
    private IntFunction<String> characterSets(int defaultField, int listField) {
        Map<Integer, Integer> byColumn = new HashMap<>();
        ByteBuffer list = field(listField);
        while (list.hasRemaining()) {
            byColumn.put(byColumn.size(), (int) BinlogEvent.readLengthEncodedInt(list));
        }
        ByteBuffer exceptions = field(defaultField);
        int defaultCollation = exceptions.hasRemaining() ? (int) BinlogEvent.readLengthEncodedInt(exceptions) : 0;
        while (exceptions.hasRemaining()) {
            byColumn.put((int) BinlogEvent.readLengthEncodedInt(exceptions), (int)
                    BinlogEvent.readLengthEncodedInt(exceptions));
        }
        return index -> characterSets.nameOf(byColumn.getOrDefault(index, defaultCollation));
    }

    private List<String> labels(ByteBuffer in, String characterSet) {
        CharacterSet decoder = characterSets.named(characterSet);
        List<String> labels = new ArrayList<>();
        for (long left = BinlogEvent.readLengthEncodedInt(in); left > 0; left--) {
            labels.add(decoder.decode(BinlogEvent.readLengthEncodedBytes(in)));
        }
        return labels;
    }

    private ByteBuffer field(int type) {
        return fields.getOrDefault(type, ByteBuffer.allocate(0));
    }
}
