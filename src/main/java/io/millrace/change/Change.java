package io.millrace.change;

/**
 * One committed change to one table.
 *
 * @param schema the columns of both rows; the same instance for as long as they stay the same
 * @param before what the log has of the old row, with every other cell unchanged; {@link Row#NONE} if it has nothing,
 *     which on an update means that the table's identifying columns stayed as they were
 * @param after the new row; {@link Row#NONE} for a delete or a truncate
 */
public record Change(
        Operation operation, TableSchema schema, Position position, Transaction transaction, Row before, Row after) {

    public Change withAfter(Row row) {
        return new Change(operation, schema, position, transaction, before, row);
    }

    public int byteSize() {
        return before.byteSize() + after.byteSize();
    }
}
