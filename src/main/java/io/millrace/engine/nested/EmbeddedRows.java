package io.millrace.engine.nested;

import io.millrace.model.change.Row;
import io.millrace.source.RowFinder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * All the rows that a batch of documents embeds. They are read with one query for each embed and each few thousand
 * links.
 */
final class EmbeddedRows {
    static final int MAX_ROWS = 100_000;

    /** This is above the limit of one document, because it also counts columns that are read only to join or sort. */
    private static final long MAX_BYTES = 2L * DocumentWriter.MAX_BYTES;

    private static final int LINKS_PER_QUERY = 5000;

    private final RowFinder finder;
    private final Map<Integer, Map<ByteBuffer, List<Row>>> byNode = new HashMap<>();
    private long rows;
    private long bytes;

    EmbeddedRows(RowFinder finder, List<EmbedNode> nodes, List<Row> parents) {
        this.finder = finder;
        read(nodes, parents);
    }

    /**
     * Returns the share of the row or byte limit that is used. Above 1, reading stopped early and the rows are
     * incomplete.
     */
    double fullness() {
        return Math.max((double) rows / MAX_ROWS, (double) bytes / MAX_BYTES);
    }

    List<Row> childrenOf(Row parent, EmbedNode node) {
        return byNode.getOrDefault(node.number(), Map.of())
                .getOrDefault(CellSelector.bytes(node.parentLink().of(parent)), List.of());
    }

    private void read(List<EmbedNode> nodes, List<Row> parents) {
        for (EmbedNode node : nodes) {
            Map<ByteBuffer, List<Row>> byLink = new HashMap<>();
            List<Row> links = new ArrayList<>();
            List<List<Row>> matches = new ArrayList<>();
            for (Row parent : parents) {
                Row link = node.parentLink().of(parent);
                List<Row> children = new ArrayList<>();
                if (CellSelector.hasValues(link) && byLink.putIfAbsent(CellSelector.bytes(link), children) == null) {
                    links.add(link);
                    matches.add(children);
                }
            }
            for (int from = 0; from < links.size() && fullness() <= 1; from += LINKS_PER_QUERY) {
                int to = Math.min(links.size(), from + LINKS_PER_QUERY);
                find(node, links.subList(from, to), matches.subList(from, to));
            }
            byNode.put(node.number(), byLink);
            read(node.children(), matches.stream().flatMap(List::stream).toList());
        }
    }

    private void find(EmbedNode node, List<Row> links, List<List<Row>> matches) {
        finder.find(node.lookup(MAX_ROWS + 1 - rows), links, (row, index) -> {
            rows++;
            bytes += row.byteSize();
            if (fullness() <= 1) {
                matches.get(index).add(row);
            }
        });
    }
}
