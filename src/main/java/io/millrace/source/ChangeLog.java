package io.millrace.source;

import io.millrace.model.change.Change;
import io.millrace.model.change.Column;
import io.millrace.model.change.Position;
import io.millrace.model.change.TableSchema;
import io.millrace.model.problem.Problem;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The committed changes of a database, in commit order. One thread reads it, and any thread may close it. */
public interface ChangeLog extends AutoCloseable {
    /** Returns something that a source has only once its log has been opened, or throws. */
    static <T> T requireOpened(@Nullable T ofLog) {
        if (ofLog == null) {
            throw new Problem(
                            Problem.Code.SOURCE_BUSY,
                            "A copy cannot start before the log of this server has been opened.",
                            "Millrace tries again by itself.")
                    .exception();
        }
        return ofLog;
    }

    /**
     * Returns the position after which reading begins. That is the position asked for, unless the source no longer has
     * what follows it. It is then a later one, and the changes between the two are lost.
     */
    Position start();

    /**
     * Returns where another tool stopped reading, if the caller had no position and Millrace did not make this log. It
     * lies before {@link #start()} if the changes that follow it cannot be read.
     */
    default Optional<Position> inherited() {
        return Optional.empty();
    }

    /**
     * Returns the next change of a table that {@code interest} wants, with only the wanted columns.
     *
     * @param interest is asked once for each table schema, and anew whenever another instance is passed
     * @param wait whether to wait for the source, which it does for about a second at most
     * @return null if there is none now; {@link #position()} may have moved all the same
     */
    @Nullable
    Change next(Interest interest, boolean wait);

    /**
     * Returns the position up to which every change has been returned. It lies between transactions unless a
     * transaction is partly read, and it advances even while the followed tables are idle.
     */
    Position position();

    /**
     * Returns when the source was last known to have nothing beyond {@link #position()}, by this machine's clock, or 0
     * if it never was.
     */
    long caughtUpAtMillis();

    /**
     * Returns the reason if changes are not arriving although the log is open and has not failed. The engine asks about
     * once a second.
     */
    default Optional<Problem> stall() {
        return Optional.empty();
    }

    /**
     * Lets the source forget the transactions that end at or before that position. It also keeps the connection alive.
     */
    void confirm(Position position);

    @Override
    void close();

    /** Says which tables and columns the pipeline's entities use, so that the log need not decode the others. */
    @FunctionalInterface
    interface Interest {
        /** Returns the wanted columns in the table's order, or none to skip the table. */
        List<Column> columnsOf(TableSchema table);

        /** Takes a table with all its columns, and returns it as its changes should carry it. */
        default TableSchema narrow(TableSchema table) {
            return table.withColumns(columnsOf(table));
        }

        /**
         * Whether some entity's key includes all those columns. The log must then never show two rows with the same
         * values in them, even within a transaction.
         */
        default boolean isKeyedBy(TableSchema table, List<Column> columns) {
            return false;
        }
    }
}
