package io.millrace.source;

import io.millrace.model.change.Column;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Embed;
import java.util.List;
import java.util.function.ObjIntConsumer;

/** Finds rows by the values of some of their columns. Its rows have the same bytes as those of a copy. */
@FunctionalInterface
public interface RowFinder {

    /**
     * Runs one query, and holds no more than one row at a time.
     *
     * @param values rows with one cell for each of {@link RowQuery#by()}, none of them NULL
     * @param found takes each row with the index of the values that it matches, once for each match
     */
    void find(RowQuery lookup, List<Row> values, ObjIntConsumer<Row> found);

    /**
     * Finds rows in a snapshot, on one thread. It locks its tables against DDL until it is closed, and fails once the
     * lock blocks another session.
     */
    interface InSnapshot extends RowFinder, AutoCloseable {
        @Override
        void close();
    }

    /**
     * A query for the rows of one table that have given values in some columns.
     *
     * @param schema the columns to read; one that no longer exists reads as NULL
     * @param by the columns to compare, as the database's own {@code =} does; they need not be among those that are
     *     read
     * @param order how the rows that match are sorted; empty for any order
     * @param limit the most rows to read, for all values together
     */
    record RowQuery(TableSchema schema, List<Column> by, List<Embed.Order> order, long limit) {}
}
