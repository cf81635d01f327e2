package io.millrace.source;

import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.change.Transaction;
import io.millrace.model.problem.Problem;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * A source whose entities can embed the rows of other tables. That takes three things: a catalogue that knows how
 * tables are joined, a snapshot that shows all tables at the same moment, and queries for rows by the values of their
 * columns.
 *
 * <p>Each {@code require} method narrows a part of any source to this capability, or refuses the embed.
 */
public interface EmbeddingSource extends Source {

    static EmbeddingSource require(Source source) {
        return require(EmbeddingSource.class, source);
    }

    static JoinCatalog require(Catalog catalog) {
        return require(JoinCatalog.class, catalog);
    }

    static SharedSnapshot require(Snapshot snapshot) {
        return require(SharedSnapshot.class, snapshot);
    }

    private static <T> T require(Class<T> capability, Object part) {
        if (capability.isInstance(part)) {
            return capability.cast(part);
        }
        throw new Problem(
                        Problem.Code.NOT_SUPPORTED,
                        "This kind of source cannot embed the rows of other tables.",
                        "Leave 'embed' out, and give each table an entity of its own.")
                .exception();
    }

    @Override
    JoinCatalog catalog();

    @Override
    SharedSnapshot openSnapshot(boolean withCut, Consumer<Problem> waiting);

    /** Waits until queries see all of those transactions. The finder then reads rows as they are at each call. */
    RowFinder finder(Collection<Transaction> seen);

    /** A catalogue that knows how tables can be joined. */
    interface JoinCatalog extends Catalog {
        Relationships relationships(Table table);

        /**
         * Whether a {@link RowFinder} takes either column's values for the other, and finds the same pairs both ways.
         */
        boolean canJoin(Column one, Column other);
    }

    /** A snapshot whose tables all have the same cut. */
    interface SharedSnapshot extends Snapshot {
        /** Locks one or more tables, and finds rows in them. It throws as {@link #open} does. */
        RowFinder.InSnapshot finder(List<TableName> tables);
    }

    /**
     * What the catalogue says about joining one table with others. Columns go by their names.
     *
     * @param foreignKeys those that lead from this table
     * @param uniqueColumns each set of columns whose values no two rows share, unless one of them is NULL
     */
    record Relationships(List<ForeignKey> foreignKeys, List<Set<String>> uniqueColumns) {

        /** @param targetColumns one for each of {@code columns} */
        public record ForeignKey(List<String> columns, TableName target, List<String> targetColumns) {}
    }
}
