package io.millrace.engine.nested;

import io.millrace.model.change.Column;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.problem.Problem;
import io.millrace.source.RowFinder.RowQuery;
import io.millrace.transform.ColumnMapper;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * One embed, resolved against its table's columns. A <em>link</em> is a row's values in the join columns.
 *
 * @param number the embed's index in {@link Embed#flatten}
 * @param schema the columns that are read from the embed's table
 * @param parentLink selects the link in the rows of the parent table
 */
record EmbedNode(
        int number,
        Embed embed,
        TableSchema schema,
        CellSelector key,
        CellSelector link,
        CellSelector parentLink,
        List<EmbedNode> children) {

    /** Returns the columns to read from an embed's table. Throws if the table no longer fits the embed. */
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

    /**
     * Returns whether each row's link must be kept in a row note. The log carries a row's old key, so a link that is
     * part of the key needs no note.
     */
    boolean needsNotes() {
        return !key.indexes().containsAll(link.indexes());
    }

    /** Returns whether the embed's notes hold a key or join column that the documents do not show. */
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

    /**
     * Returns the query for the rows that have given links. The key decides their order where {@code orderBy} does not.
     */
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
