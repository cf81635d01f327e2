package io.millrace.engine.nested;

import io.millrace.model.change.Column;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.problem.Problem;
import io.millrace.source.RowQuery;
import io.millrace.transform.ColumnMapper;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * One embed, fitted to its table's columns. A <em>link</em> is a row's values in the join columns.
 *
 * @param number its place in {@link Embed#flatten}
 * @param schema the columns that are read of its table
 * @param parentLink in the rows of the table that embeds it
 */
record EmbedNode(
        int number,
        Embed embed,
        TableSchema schema,
        CellSelector key,
        CellSelector link,
        CellSelector parentLink,
        List<EmbedNode> children) {

    /** The columns to read of an embed's table. Throws if the table no longer fits. */
    static TableSchema select(Embed embed, TableSchema table) {
        Set<Column> used = new HashSet<>(
                ColumnMapper.narrow(table, List.of(embed.mapping())).columns());
        used.addAll(CellSelector.ofSaved(embed.structuralColumns(), embed.trace(), table)
                .columns(table));
        return table.withColumns(table.columns().stream().filter(used::contains).toList());
    }

    TableName table() {
        return schema.name();
    }

    /** Whether a row's old link must be noted. The log has the old key, and so a link that is part of it. */
    boolean needsNotes() {
        return !key.indexes().containsAll(link.indexes());
    }

    /** Whether its notes hold a key or join column that documents do not. */
    boolean notesHoldUnwrittenColumns() {
        List<Integer> written = fields().stream().map(RowShape.Field::cell).toList();
        return needsNotes() && !(written.containsAll(key.indexes()) && written.containsAll(link.indexes()));
    }

    List<RowShape.Field> fields() {
        List<RowShape.Field> fields =
                new ColumnMapper(embed.mapping(), schema).shape().fields();
        for (RowShape.Field field : fields) {
            if (embed.embeds().stream().anyMatch(inner -> inner.name().equals(field.name()))) {
                throw new Problem(
                                Problem.Code.SOURCE_TABLE,
                                "A column and an embed of " + table() + " would both be written as '" + field.name()
                                        + "'.",
                                "Save the entity with another name for the embed, or exclude the column.")
                        .exception();
            }
        }
        return fields;
    }

    /** Asks for the rows that have some links. The key settles their order where {@code orderBy} does not. */
    RowQuery lookup(long limit) {
        List<Embed.Order> order = new ArrayList<>();
        for (Embed.Order saved : embed.orderBy()) {
            CellSelector cell = CellSelector.ofSaved(List.of(saved.column()), embed.trace(), schema);
            order.add(new Embed.Order(cell.columns(schema).get(0), saved.descending()));
        }
        key.columns(schema).forEach(column -> order.add(new Embed.Order(column, false)));
        return new RowQuery(schema, link.columns(schema), order, limit);
    }
}
