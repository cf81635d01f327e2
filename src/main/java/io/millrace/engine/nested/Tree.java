package io.millrace.engine.nested;

import io.millrace.engine.route.Nesting;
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
 * An entity's embeds, fitted to the columns of their tables.
 *
 * @param root the columns of the rows that become documents
 * @param wide those of the documents: one more for each of {@code top}
 * @param all by their numbers
 */
record Tree(TableSchema root, TableSchema wide, Cells key, List<Node> top, List<Node> all) {

    static Tree of(Mapping mapping, Nesting nesting) {
        return of(mapping, nesting.root(), nesting.embedded());
    }

    /** @param embedded what {@link Node#select} chose of each embed's table */
    static Tree of(Mapping mapping, TableSchema root, List<TableSchema> embedded) {
        List<Node> all = new ArrayList<>();
        List<Node> top = fit(mapping.embeds(), mapping.trace(), root, embedded, 0, all);
        all.sort(Comparator.comparing(Node::number));
        return new Tree(
                root,
                Embed.widen(root, mapping.embeds()),
                Cells.ofSaved(mapping.keys(), mapping.trace(), root),
                top,
                all);
    }

    private static List<Node> fit(
            List<Embed> embeds,
            ColumnTrace parentTrace,
            TableSchema parent,
            List<TableSchema> tables,
            int first,
            List<Node> all) {
        List<Node> nodes = new ArrayList<>();
        int number = first;
        for (Embed embed : embeds) {
            TableSchema table = tables.get(number);
            ColumnTrace trace = embed.trace();
            nodes.add(new Node(
                    number,
                    embed,
                    table,
                    Cells.ofSaved(embed.mapping().keys(), trace, table),
                    Cells.ofSaved(embed.childColumns(), trace, table),
                    Cells.ofSaved(embed.parentColumns(), parentTrace, parent),
                    fit(embed.embeds(), trace, table, tables, number + 1, all)));
            number += Embed.flatten(List.of(embed)).size();
        }
        all.addAll(nodes);
        return nodes;
    }

    /** Empty for one that the entity's own table embeds. */
    Optional<Node> parent(Node node) {
        return all.stream()
                .filter(other -> other.children().stream().anyMatch(child -> child.number() == node.number()))
                .findFirst();
    }

    List<Node> nodesOf(TableName table) {
        return all.stream().filter(node -> node.table().equals(table)).toList();
    }

    /** All the cells of the rows that become documents. */
    Cells rootCells() {
        return new Cells(IntStream.range(0, root.columns().size()).boxed().toList());
    }
}
