package io.millrace.engine.nested;

import io.millrace.model.change.Column;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.ColumnTrace;
import io.millrace.model.problem.Problem;
import java.nio.ByteBuffer;
import java.util.List;

/** Some cells of the rows of one schema, such as a key. */
record CellSelector(List<Integer> indexes) {

    /** Where columns stand that were saved with the entity. */
    static CellSelector ofSaved(List<Column> saved, ColumnTrace trace, TableSchema table) {
        return new CellSelector(saved.stream()
                .map(column -> trace.find(column.name(), table)
                        .orElseThrow(() -> new Problem(
                                        Problem.Code.SOURCE_TABLE,
                                        "The column '" + column.name() + "', which an embed needs, is no longer in "
                                                + table.name() + ".",
                                        "Save the entity again with the table's present columns.")
                                .exception()))
                .map(table.columns()::indexOf)
                .toList());
    }

    /** Where the log has columns that a copy read. Throws {@link DocumentsOutdatedException} if it lacks one. */
    static CellSelector ofLogged(List<Column> copied, TableSchema logged) {
        return new CellSelector(copied.stream()
                .map(column -> logged.column(column.name())
                        .filter(now -> now.type() == column.type())
                        .orElseThrow(() -> DocumentsOutdatedException.columnsOf(logged.name())))
                .map(logged.columns()::indexOf)
                .toList());
    }

    /** Equal for rows with equal cells. */
    static ByteBuffer bytes(Row row) {
        return ByteBuffer.wrap(id(row));
    }

    /** What the note on the row with that key goes by. */
    static byte[] id(Row key) {
        byte[] id = new byte[key.byteSize()];
        key.writeTo(ByteBuffer.wrap(id));
        return id;
    }

    /** Whether each cell has a value. A NULL joins with nothing. */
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

    /** A row of these cells alone. */
    Row of(Row row) {
        if (!row.isPresent()) {
            return row;
        }
        Row.Builder picked = new Row.Builder();
        indexes.forEach(cell -> picked.copy(row, cell));
        return picked.build();
    }

    /** The reverse of {@link #of}: a row of that many cells, all but these unchanged. */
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
