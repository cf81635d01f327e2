package io.millrace.engine.nested;

import io.millrace.engine.route.NestedSchema;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.ColumnTrace;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Mapping;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * An entity's embeds as a tree, resolved against the columns of their tables.
 *
 * @param root the columns of the rows that become documents
 * @param wide the columns of the documents, which have one more for each node in {@code top}
 * @param all every node, indexed by its number
 */
record EmbedTree(TableSchema root, TableSchema wide, CellSelector key, List<EmbedNode> top, List<EmbedNode> all) {

    static EmbedTree of(Mapping mapping, NestedSchema nestedSchema) {
        return of(mapping, nestedSchema.root(), nestedSchema.embedded());
    }

    /** @param embedded the columns that {@link EmbedNode#select} chose from each embed's table */
    static EmbedTree of(Mapping mapping, TableSchema root, List<TableSchema> embedded) {
        List<EmbedNode> all = new ArrayList<>();
        List<EmbedNode> top = fit(mapping.embeds(), mapping.trace(), root, embedded, 0, all);
        all.sort(Comparator.comparing(EmbedNode::number));
        return new EmbedTree(
                root,
                Embed.widen(root, mapping.embeds()),
                CellSelector.ofSaved(mapping.keys(), mapping.trace(), root),
                top,
                all);
    }

    private static List<EmbedNode> fit(
            List<Embed> embeds,
            ColumnTrace parentTrace,
            TableSchema parent,
            List<TableSchema> tables,
            int first,
            List<EmbedNode> all) {
        List<EmbedNode> nodes = new ArrayList<>();
        int number = first;
        for (Embed embed : embeds) {
            TableSchema table = tables.get(number);
            ColumnTrace trace = embed.trace();
            nodes.add(new EmbedNode(
                    number,
                    embed,
                    table,
                    CellSelector.ofSaved(embed.mapping().keys(), trace, table),
                    CellSelector.ofSaved(embed.childColumns(), trace, table),
                    CellSelector.ofSaved(embed.parentColumns(), parentTrace, parent),
                    fit(embed.embeds(), trace, table, tables, number + 1, all)));
            number += Embed.flatten(List.of(embed)).size();
        }
        all.addAll(nodes);
        return nodes;
    }

    /** Returns the node's parent, or nothing if the entity's own table embeds it. */
    Optional<EmbedNode> parent(EmbedNode node) {
        return all.stream()
                .filter(other -> other.children().stream().anyMatch(child -> child.number() == node.number()))
                .findFirst();
    }

    List<EmbedNode> nodesOf(TableName table) {
        return all.stream().filter(node -> node.table().equals(table)).toList();
    }

    /** Selects all cells of the entity's own table from a document. */
    CellSelector rootCells() {
        return new CellSelector(
                IntStream.range(0, root.columns().size()).boxed().toList());
    }
}
