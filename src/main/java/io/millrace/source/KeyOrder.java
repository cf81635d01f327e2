package io.millrace.source;

import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table in ranges of one index, each in a short transaction of its own. The database compares the keys, so
 * their collation never matters to Millrace. Several threads may read at once.
 */
public interface KeyOrder {
    /** Names the order, so that a stored bound is never used under another index, type or collation. */
    String name();

    /** Returns the bound after about so many of the range's rows, or nothing if the range has no more than that. */
    Optional<String> boundAfter(KeyRange range, int rows);

    /**
     * Reads the range's rows as they are now. It stops early once it has more than one row and {@code maxBytes}.
     *
     * @throws TableAlteredException if the table is no longer as it was described
     */
    Chunk read(TableSchema projection, KeyRange range, long maxBytes);

    /** @param complete false if the range has further rows, which are not necessarily the later ones */
    record Chunk(List<Row> rows, long bytes, boolean complete) {
        /** Takes rows until the supplier returns null, or until there are too many. */
        public static Chunk of(Supplier<@Nullable Row> source, long maxBytes) {
            List<Row> rows = new ArrayList<>();
            long bytes = 0;
            for (Row row = source.get(); row != null; row = source.get()) {
                rows.add(row);
                bytes += row.byteSize();
                if (bytes > maxBytes && rows.size() > 1) {
                    return new Chunk(rows, bytes, false);
                }
            }
            return new Chunk(rows, bytes, true);
        }

        /** Takes the next rows of a longer read, up to either limit. The chunk is complete if the read has ended. */
        public static Chunk upTo(Supplier<@Nullable Row> source, int maxRows, long maxBytes) {
            List<Row> rows = new ArrayList<>();
            long bytes = 0;
            while (rows.size() < maxRows && bytes < maxBytes) {
                Row row = source.get();
                if (row == null) {
                    return new Chunk(rows, bytes, true);
                }
                rows.add(row);
                bytes += row.byteSize();
            }
            return new Chunk(rows, bytes, false);
        }
    }
}
