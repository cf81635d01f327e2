package io.millrace.source.postgres.log;

import static io.millrace.source.postgres.log.RelationMessage.skip;

import io.millrace.change.Column;
import io.millrace.change.Row;
import io.millrace.change.TableSchema;
import io.millrace.source.postgres.value.Values;
import java.nio.ByteBuffer;
import java.util.List;

/** Makes rows of the wanted columns from one table's tuples. */
final class TupleReader {
    private final TableSchema schema;
    private final Layout.Cell[] cells;
    private final boolean wholeOldRows;

    TupleReader(Layout layout, TableSchema schema) {
        this.schema = schema;
        List<Column> wanted = schema.columns();
        cells = layout.cells().stream()
                .filter(cell -> wanted.contains(cell.column()))
                .toArray(Layout.Cell[]::new);
        wholeOldRows = layout.wholeOldRows();
    }

    TableSchema schema() {
        return schema;
    }

    boolean wantsNothing() {
        return cells.length == 0;
    }

    /** @param keyOnly whether the log marks it so: it then has NULL for every other column */
    Row readOld(ByteBuffer in, boolean keyOnly, Row.Builder row) {
        return read(in, !keyOnly && wholeOldRows, Row.NONE, row);
    }

    Row readNew(ByteBuffer in, Row old, Row.Builder row) {
        return read(in, true, old, row);
    }

    private Row read(ByteBuffer in, boolean nullIsValue, Row old, Row.Builder row) {
        int fields = in.getChar();
        int field = 0;
        for (int i = 0; i < cells.length; i++) {
            Layout.Cell cell = cells[i];
            if (cell.field() == Layout.NOT_SENT) {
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
                Values.append(cell.type(), in.array(), start, start + length, row.value());
                row.endValue();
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
