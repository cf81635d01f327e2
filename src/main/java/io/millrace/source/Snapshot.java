package io.millrace.source;

import io.millrace.model.change.Column;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tables, each at one moment; the same for all where the database can share it. Several threads may each copy one. */
public interface Snapshot extends AutoCloseable {
    /** Names the tables that will be opened, so that they can be looked up together. */
    default void expect(Collection<TableName> tables) {}

    /** Throws if the table can no longer be read as it was at that moment; a new snapshot then can. */
    TableCopy open(TableName table);

    @Override
    void close();

    /**
     * One table, kept from DDL until it is closed. So that this harms nobody, the copy fails as soon as it blocks
     * another session, or when it has stood still for a minute. One thread reads it; any may close it.
     */
    interface TableCopy extends AutoCloseable {
        /** It holds every change up to this position and none after; {@link Position#START} if opened without a cut. */
        Position cut();

        Table table();

        /** The table's schema with all that the log knows of its lineage. It waits until the log has been read that far. */
        default TableSchema awaitLineage() {
            return table().schema();
        }

        Baseline baseline();

        /** 0 if the source has no estimate. */
        long estimatedRows();

        /** Throws, naming a value, if two rows without a NULL in those columns are alike in them. */
        void requireUnique(List<Column> columns);

        /** Starts reading, once. The columns of {@code projection} are some of the table's. */
        void start(TableSchema projection);

        /** Null after the last row. */
        @Nullable
        Row next();

        @Override
        void close();
    }
}
