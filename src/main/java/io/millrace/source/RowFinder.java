package io.millrace.source;

import io.millrace.model.change.Row;
import java.util.List;
import java.util.function.ObjIntConsumer;

/** Finds rows by the values of some of their columns. Its rows have the same bytes as those of a copy. */
@FunctionalInterface
public interface RowFinder {

    /**
     * Runs one query, and holds no more than one row at a time.
     *
     * @param values each with one cell for each of {@link RowQuery#by()}, none of them NULL
     * @param found takes each row with the index of the values that it matches, once for each that it does
     */
    void find(RowQuery lookup, List<Row> values, ObjIntConsumer<Row> found);

    /** Reads a snapshot, on one thread. It keeps its tables from DDL until it is closed, and fails once that blocks anyone. */
    interface Frozen extends RowFinder, AutoCloseable {
        @Override
        void close();
    }
}
