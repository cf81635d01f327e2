package io.millrace.model.change;

/**
 * One committed change to one table.
 *
 * @param schema the columns of both rows; it is the same instance for as long as the columns stay the same
 * @param before what the log has of the old row, with every other cell marked as unchanged; {@link Row#NONE} if the log
 *     has nothing, which on an update means that the table's identifying columns did not change
 * @param after the new row; {@link Row#NONE} for a delete or a truncate
 */
public record Change(
        Operation operation,
        TableSchema schema,
        Position position,
        Transaction transaction,
        Row before,
        Row after,
        Audience audience) {

    public Change(
            Operation operation,
            TableSchema schema,
            Position position,
            Transaction transaction,
            Row before,
            Row after) {
        this(operation, schema, position, transaction, before, after, Audience.ALL);
    }

    public Change onlyFor(Audience readers) {
        return new Change(operation, schema, position, transaction, before, after, readers);
    }

    public Change withAfter(Row row) {
        return new Change(operation, schema, position, transaction, before, row, audience);
    }

    public int byteSize() {
        return before.byteSize() + after.byteSize();
    }

    /**
     * The routes that a change is meant for. Where rows can share a key inside a transaction, as with a deferrable
     * primary key, an insert is reported in two forms, and each route takes one of them.
     */
    public enum Audience {
        ALL,
        /** The insert as it was made, for routes that append only inserts. */
        INSERT_STREAMS,
        /** The row's arrival at its key with its final values, for all other routes. */
        OTHER_ROUTES
    }
}
