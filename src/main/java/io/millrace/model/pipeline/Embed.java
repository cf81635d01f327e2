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
 * The rows of another table that are embedded in a parent row as one more field.
 *
 * @param name the field's name
 * @param single whether at most one row can match, so that the field is an object or NULL rather than an array
 * @param orderBy how an array is sorted; the embedded table's key breaks ties
 * @param mapping the embedded table's columns and key
 * @param embeds what is in turn embedded in each embedded row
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

    /** An entity may have this many embeds, counted over all depths. */
    public static final int MAX_COUNT = 16;

    public Embed {
        on = List.copyOf(on);
        orderBy = List.copyOf(orderBy);
        embeds = List.copyOf(embeds);
    }

    /** Returns the table with one more column for each embed, unless it has those columns already. */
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

    /** Returns whether {@link #widen} added this column. */
    public static boolean isField(Column column) {
        return column.id() < 0;
    }

    /** Returns these embeds and all that are nested in them, each parent before its children. */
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

    /**
     * Returns the columns to capture from the embedded table: its key says which row changed, and its join columns say
     * which parent that row belongs to.
     */
    public Mapping logged() {
        return new Mapping(mapping.tableId(), Mapping.Selection.ONLY_LISTED, childColumns(), List.of(), mapping.keys())
                .withTrace(trace().withoutExclusions());
    }

    /** Returns the trace of the embedded table's mapped columns and its {@link #structuralColumns}. */
    public ColumnTrace trace() {
        return mapping.trace().naming(structuralColumns(), mapping.tableId());
    }

    /** Returns the embedded table's columns that are used to join or to sort. */
    public List<Column> structuralColumns() {
        return Stream.of(
                        childColumns().stream(),
                        orderBy.stream().map(Order::column),
                        embeds.stream().flatMap(inner -> inner.parentColumns().stream()))
                .flatMap(columns -> columns)
                .toList();
    }

    /** Returns this embed with its trace, and those of its nested embeds, updated from the given schemas. */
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

    /** A column of the parent table and the column of the embedded table that must equal it. */
    public record Join(Column parent, Column child) {}

    public record Order(Column column, boolean descending) {}
}
