package io.millrace.model.change;

import java.util.List;
import java.util.Optional;

/**
 * The columns of a table at one moment, in the order of a {@link Row}'s cells.
 *
 * @param id the source's identity for the table: one that is dropped and made again gets another
 */
public record TableSchema(TableName name, long id, List<Column> columns) {
    /** The id of every table of a source that knows tables and columns only by their names. */
    public static final long NO_ID = 0;

    public TableSchema {
        columns = List.copyOf(columns);
    }

    public Optional<Column> column(String columnName) {
        return columns.stream()
                .filter(column -> column.name().equals(columnName))
                .findFirst();
    }

    public TableSchema withColumns(List<Column> kept) {
        return new TableSchema(name, id, kept);
    }

    /**
     * Marks a narrowed table whose whole form showed that an excluded column may have taken another's
     * name. The mark is a negative id, so that it passes through the journal.
     */
    public TableSchema withDoubtfulNames() {
        return new TableSchema(name, ~id, columns);
    }

    public boolean hasDoubtfulNames() {
        return id < 0;
    }

    /** The id without that mark. */
    public long sourceId() {
        return hasDoubtfulNames() ? ~id : id;
    }
}
