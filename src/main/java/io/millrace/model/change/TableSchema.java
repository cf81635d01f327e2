package io.millrace.model.change;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a table at one moment, in the order of a {@link Row}'s cells.
 *
 * @param id the source's identity for the table: one that is dropped and made again gets another
 * @param lineage that of the whole table, also if this schema has only some columns; null where columns have ids
 */
public record TableSchema(
        TableName name,
        long id,
        List<Column> columns,
        @Nullable Lineage lineage) {
    /** The id of every table of a source that knows tables and columns only by their names. */
    public static final long NO_ID = 0;

    public TableSchema {
        columns = List.copyOf(columns);
    }

    public TableSchema(TableName name, long id, List<Column> columns) {
        this(name, id, columns, null);
    }

    public Optional<Column> column(String columnName) {
        return columns.stream()
                .filter(column -> column.name().equals(columnName))
                .findFirst();
    }

    public TableSchema withColumns(List<Column> kept) {
        return new TableSchema(name, id, kept, lineage);
    }

    public TableSchema withLineage(Lineage next) {
        return new TableSchema(name, id, columns, next);
    }

    /**
     * Marks a narrowed table whose whole form showed that an excluded column may have taken another's
     * name. The mark is a negative id, so that it passes through the journal.
     */
    public TableSchema withDoubtfulNames() {
        return new TableSchema(name, ~id, columns, lineage);
    }

    public boolean hasDoubtfulNames() {
        return id < 0;
    }

    /** The id without that mark. */
    public long sourceId() {
        return hasDoubtfulNames() ? ~id : id;
    }
}
