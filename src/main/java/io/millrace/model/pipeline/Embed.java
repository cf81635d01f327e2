package io.millrace.model.pipeline;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The rows of another table that a row takes in as one more field.
 *
 * @param name the field's name
 * @param single whether at most one row can match, so that the field is an object or NULL rather than an array
 * @param orderBy how an array is sorted, before the embedded table's key
 * @param mapping the embedded table's columns and key
 * @param embeds what each embedded row takes in
 */
public record Embed(
        String name,
        TableName table,
        List<Join> on,
        boolean single,
        List<Order> orderBy,
        Mapping mapping,
        List<Embed> embeds) {

    public static final int MAX_DEPTH = 4;

    /** Of one entity, at all depths together. */
    public static final int MAX_COUNT = 16;

    public Embed {
        on = List.copyOf(on);
        orderBy = List.copyOf(orderBy);
        embeds = List.copyOf(embeds);
    }

    /** The table with one more column for each embed, unless it has them already. */
    public static TableSchema widen(TableSchema table, List<Embed> embeds) {
        if (embeds.isEmpty() || table.columns().stream().anyMatch(Embed::isField)) {
            return table;
        }
        List<Column> columns = new ArrayList<>(table.columns());
        for (int i = 0; i < embeds.size(); i++) {
            Embed embed = embeds.get(i);
            columns.add(new Column(-1 - i, embed.name, embed.single ? DataType.MAP : DataType.ARRAY, "json", true));
        }
        return table.withColumns(columns);
    }

    /** Whether {@link #widen} added that column. */
    public static boolean isField(Column column) {
        return column.id() < 0;
    }

    /** These and all below them, each before its own. */
    public static List<Embed> flatten(List<Embed> embeds) {
        return embeds.stream()
                .flatMap(embed -> Stream.concat(Stream.of(embed), flatten(embed.embeds).stream()))
                .toList();
    }

    public List<Column> parentColumns() {
        return on.stream().map(Join::parent).toList();
    }

    public List<Column> childColumns() {
        return on.stream().map(Join::child).toList();
    }

    /** All that is needed of the embedded table's log: which row changed, and where it belongs. */
    public Mapping logged() {
        return new Mapping(mapping.tableId(), Mapping.Selection.ONLY_LISTED, childColumns(), List.of(), mapping.keys())
                .withTrace(trace().withoutExclusions());
    }

    /** The trace of its table's columns, with those that it joins and sorts by. */
    public ColumnTrace trace() {
        return mapping.trace().naming(structuralColumns(), mapping.tableId());
    }

    /** The columns of its table that it joins or sorts by. */
    public List<Column> structuralColumns() {
        return Stream.of(
                        childColumns().stream(),
                        orderBy.stream().map(Order::column),
                        embeds.stream().flatMap(inner -> inner.parentColumns().stream()))
                .flatMap(columns -> columns)
                .toList();
    }

    /** The embed, and those below it, after a look at those of their tables that are given. */
    public Embed tracing(Map<TableName, TableSchema> tables) {
        TableSchema seen = tables.get(table);
        ColumnTrace after = seen == null ? trace() : trace().after(seen);
        return with(after.equals(trace()) ? mapping : mapping.withTrace(after), inner -> inner.tracing(tables));
    }

    Embed withoutTraces() {
        return with(mapping.withTrace(null), Embed::withoutTraces);
    }

    private Embed with(Mapping next, UnaryOperator<Embed> inner) {
        return new Embed(
                name,
                table,
                on,
                single,
                orderBy,
                next,
                embeds.stream().map(inner).toList());
    }

    /**
     * Two columns that must be equal.
     *
     * @param parent of the table that embeds
     * @param child of the embedded table
     */
    public record Join(Column parent, Column child) {}

    public record Order(Column column, boolean descending) {}
}
