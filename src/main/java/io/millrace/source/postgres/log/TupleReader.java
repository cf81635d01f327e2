package io.millrace.source.postgres.log;

import static io.millrace.source.postgres.log.RelationMessage.skip;

import com.google.common.primitives.Chars;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import io.millrace.model.change.Column;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowLimit;
import io.millrace.model.change.TableSchema;
import io.millrace.model.change.Unreadable;
import io.millrace.source.postgres.value.CellReader;
import io.millrace.util.Bytes;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Makes rows of the wanted columns from one table's tuples. */
final class TupleReader {
    /**
     * The server never sends this kind of field. {@link #shrink} writes it, with a size, for a value that is too large.
     */
    private static final byte TOO_LARGE = 'L';

    private final TableSchema schema;
    private final TupleLayout.Cell[] cells;
    private final boolean wholeOldRows;

    TupleReader(TupleLayout layout, TableSchema schema) {
        this.schema = schema;
        List<Column> wanted = schema.columns();
        cells = layout.cells().stream()
                .filter(cell -> wanted.contains(cell.column()))
                .toArray(TupleLayout.Cell[]::new);
        wholeOldRows = layout.wholeOldRows();
    }

    TableSchema schema() {
        return schema;
    }

    boolean wantsNothing() {
        return cells.length == 0;
    }

    /** Reads an oversized message's tuples, and drops the values that are unwanted or above the limit. */
    ByteBuffer shrink(InputStream tuples, RowLimit limit) throws IOException {
        Set<Integer> wanted = Arrays.stream(cells).map(TupleLayout.Cell::field).collect(Collectors.toSet());
        DataInputStream in = new DataInputStream(tuples);
        Bytes kept = new Bytes(RowLimit.SMALL_VALUE);
        long valueBytes = 0;
        for (int part = in.read(); part >= 0; part = in.read()) {
            char fields = in.readChar();
            kept.append((byte) part).append(Chars.toByteArray(fields));
            for (int field = 0; field < fields; field++) {
                byte kind = in.readByte();
                int length = kind == 't' ? in.readInt() : 0;
                if (kind != 't') {
                    kept.append(kind);
                } else if (!wanted.contains(field)) {
                    in.skipNBytes(length);
                    kept.append('u');
                } else if (limit.admits(valueBytes, length)) {
                    kept.append(kind).append(Ints.toByteArray(length)).append(in, length);
                    valueBytes += length;
                } else {
                    in.skipNBytes(length);
                    kept.append(TOO_LARGE).append(Longs.toByteArray(valueBytes + length));
                }
            }
        }
        return ByteBuffer.wrap(kept.array(), 0, kept.size());
    }

    /** @param keyOnly whether the tuple holds only the key, with NULL for every other column */
    Row readOld(ByteBuffer in, boolean keyOnly, CellReader values, Row.Builder row) {
        return read(in, !keyOnly && wholeOldRows, Row.NONE, values, row);
    }

    Row readNew(ByteBuffer in, Row old, CellReader values, Row.Builder row) {
        return read(in, true, old, values, row);
    }

    private Row read(ByteBuffer in, boolean nullIsValue, Row old, CellReader values, Row.Builder row) {
        int fields = in.getChar();
        int field = 0;
        for (int i = 0; i < cells.length; i++) {
            TupleLayout.Cell cell = cells[i];
            if (cell.field() == TupleLayout.NOT_SENT) {
                row.addUnchanged();
                continue;
            }
            skipFields(in, cell.field() - field);
            field = cell.field() + 1;
            byte kind = in.get();
            if (kind == 't') {
                int length = in.getInt();
                int start = in.arrayOffset() + in.position();
                skip(in, length);
                values.add(cell.type(), in.array(), start, start + length, row);
            } else if (kind == TOO_LARGE) {
                row.addUnreadable(Unreadable.tooLarge(in.getLong()));
            } else if (kind == 'n' && nullIsValue) {
                row.addNull();
            } else if (old.isPresent() && old.hasValue(i)) {
                row.copy(old, i);
            } else {
                row.addUnchanged();
            }
        }
        skipFields(in, fields - field);
        return row.build();
    }

    private static void skipFields(ByteBuffer in, int count) {
        for (int i = 0; i < count; i++) {
            if (in.get() == 't') {
                skip(in, in.getInt());
            }
        }
    }
}
