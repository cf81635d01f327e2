package io.millrace.pipeline;

import io.millrace.change.Column;
import io.millrace.change.DataType;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Which of a table's rows and columns an entity writes, under which names, and which make its key. Columns are kept as
 * they were when the entity was saved, with their ids, so that a rename at the source does not shake them off.
 *
 * @param tableId the table that the columns' ids belong to
 * @param listed the columns to keep, or to leave out, as {@code selection} says
 * @param keys empty for a keyless table
 */
public record Mapping(
        long tableId,
        Selection selection,
        List<Column> listed,
        List<Rename> renames,
        List<Column> keys,
        Optional<Expression> filter,
        List<Computed> computed,
        List<Embed> embeds) {
    public Mapping {
        listed = List.copyOf(listed);
        renames = List.copyOf(renames);
        keys = List.copyOf(keys);
        computed = List.copyOf(computed);
        embeds = List.copyOf(embeds);
    }

    public Mapping(long tableId, Selection selection, List<Column> listed, List<Rename> renames, List<Column> keys) {
        this(tableId, selection, listed, renames, keys, Optional.empty(), List.of(), List.of());
    }

    public Mapping withExpressions(Optional<Expression> nextFilter, List<Computed> nextComputed) {
        return new Mapping(tableId, selection, listed, renames, keys, nextFilter, nextComputed, embeds);
    }

    public Mapping withEmbeds(List<Embed> next) {
        return new Mapping(tableId, selection, listed, renames, keys, filter, computed, next);
    }

    public Stream<Expression> expressions() {
        return Stream.concat(filter.stream(), computed.stream().map(Computed::expression));
    }

    public enum Selection {
        ONLY_LISTED,
        ALL_BUT_LISTED
    }

    public record Rename(Column column, String to) {}

    /** @param columns those that it reads, under the names that {@code text} has for them */
    public record Expression(String text, List<Column> columns) {
        public Expression {
            columns = List.copyOf(columns);
        }
    }

    /** @param repeatable false if the same row can give another value, as with the current time */
    public record Computed(String name, Expression expression, DataType type, boolean repeatable) {}
}
