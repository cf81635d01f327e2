package io.millrace.model.change;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The columns of a table at one moment, in the order of a {@link Row}'s cells.
 *
 * @param id the source's identity for the table: one that is dropped and made again gets another
 * @param lineage the whole table's lineage, even if this schema has only some columns; null if the source has column
 *     ids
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
     * Marks a narrowed schema in which a column may be an excluded one under a new name, which only the whole table
     * showed. The mark is a negative id, so that it passes through the journal.
     */
    public TableSchema withDoubtfulNames() {
        return new TableSchema(name, ~sourceId(), columns, lineage);
    }

    public boolean hasDoubtfulNames() {
        return id < 0;
    }

    /** Returns the id without the mark of {@link #withDoubtfulNames}. */
    public long sourceId() {
        return hasDoubtfulNames() ? ~id : id;
    }
}
