package io.millrace.engine.nested;

import io.millrace.model.change.Column;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.ColumnTrace;
import io.millrace.model.problem.Problem;
import java.nio.ByteBuffer;
import java.util.List;

/** Selects some cells, such as the key, from the rows of one table schema. */
record CellSelector(List<Integer> indexes) {

    /** Selects the columns that were saved with the entity, following renames through the trace. */
    static CellSelector ofSaved(List<Column> saved, ColumnTrace trace, TableSchema table) {
        return new CellSelector(saved.stream()
                .map(column -> trace.at(table)
                        .find(column.name())
                        .orElseThrow(() -> new Problem(
                                        Problem.Code.SOURCE_TABLE,
                                        "The column '" + column.name() + "', which an embed needs, is no longer in "
                                                + table.name() + ".",
                                        "Save the entity again with the table's present columns.")
                                .exception()))
                .map(table.columns()::indexOf)
                .toList());
    }

    /**
     * Selects, in a logged schema, the columns that a copy read. Throws {@link DocumentsOutdatedException} if the log
     * lacks one.
     */
    static CellSelector ofLogged(List<Column> copied, TableSchema logged) {
        return new CellSelector(copied.stream()
                .map(column -> logged.column(column.name())
                        .filter(now -> now.type() == column.type())
                        .orElseThrow(() -> DocumentsOutdatedException.columnsOf(logged.name())))
                .map(logged.columns()::indexOf)
                .toList());
    }

    /** Returns a map key that is equal for rows with equal cells. */
    static ByteBuffer bytes(Row row) {
        return ByteBuffer.wrap(id(row));
    }

    /** Returns the id under which the note on the row with this key is stored. */
    static byte[] id(Row key) {
        byte[] id = new byte[key.byteSize()];
        key.writeTo(ByteBuffer.wrap(id));
        return id;
    }

    /** Returns whether every cell has a value. A NULL joins with nothing. */
    static boolean hasValues(Row row) {
        for (int cell = 0; cell < row.size(); cell++) {
            if (!row.hasValue(cell)) {
                return false;
            }
        }
        return row.isPresent();
    }

    List<Column> columns(TableSchema table) {
        return indexes.stream().map(table.columns()::get).toList();
    }

    /** Returns a row of only the selected cells. */
    Row of(Row row) {
        if (!row.isPresent()) {
            return row;
        }
        Row.Builder picked = new Row.Builder();
        indexes.forEach(cell -> picked.copy(row, cell));
        return picked.build();
    }

    /**
     * Reverses {@link #of}: returns a row of {@code width} cells, in which all but the selected ones are marked as
     * unchanged.
     */
    Row spread(Row picked, int width) {
        Row.Builder row = new Row.Builder();
        for (int cell = 0; cell < width; cell++) {
            int from = indexes.indexOf(cell);
            if (from < 0 || from >= picked.size()) {
                row.addUnchanged();
            } else {
                row.copy(picked, from);
            }
        }
        return row.build();
    }
}
