package io.millrace.source;

import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.Position;
import io.millrace.model.change.TableSchema;
import io.millrace.model.problem.Problem;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The committed changes of a database, in commit order. One thread reads it; any may close it. */
public interface ChangeLog extends AutoCloseable {
    /**
     * Where the log goes on. That is the position asked for, unless the source no longer has what follows it: then it is
     * a later one, and the changes between the two are lost.
     */
    Position start();

    /**
     * Where another reader left the log, if the caller had no position and the log is not one that Millrace made. It lies
     * before {@link #start()} if what follows it cannot be read.
     */
    default Optional<Position> inherited() {
        return Optional.empty();
    }

    /**
     * The next change of a table that {@code interest} wants, with only the wanted columns.
     *
     * @param interest asked once for each schema, and anew whenever another instance is passed
     * @param wait whether to wait for the source, which it does for about a second at most
     * @return null if there is none now; {@link #position()} may have moved all the same
     */
    @Nullable
    Change next(Interest interest, boolean wait);

    /** Every change up to here has been returned. It lies between transactions whenever the log does, and moves on idle tables too. */
    Position position();

    /** When the source was last known to have nothing beyond {@link #position()}, by this machine's clock; 0 if never. */
    long caughtUpAtMillis();

    /** Why changes are not arriving, while the log is open and has not failed. It is asked about once a second. */
    default Optional<Problem> stall() {
        return Optional.empty();
    }

    /** Lets the source forget the transactions that end at or before that position. It also keeps the connection alive. */
    void confirm(Position position);

    @Override
    void close();

    /** What the entities use of the source. */
    @FunctionalInterface
    interface Interest {
        /** The wanted ones of the table's columns, in the table's order; empty to pass the table over. */
        List<Column> columnsOf(TableSchema table);

        /** The table, which must have all its columns, as its changes should carry it. */
        default TableSchema narrow(TableSchema table) {
            return table.withColumns(columnsOf(table));
        }

        /** Whether some entity's key takes in all those columns, so that its changes must never give two rows the same ones. */
        default boolean isKeyedBy(TableSchema table, List<Column> columns) {
            return false;
        }
    }
}
