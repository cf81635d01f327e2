package io.millrace.engine.nested;

import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.source.RowFinder;
import io.millrace.source.RowFinder.RowQuery;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/**
 * Finds the keys of the documents that contain changed rows, by querying the live source one level of embeds at a time.
 * If a row on the way up has moved since a document was built, this misses that document, but that row's own change
 * finds it.
 */
final class ParentResolver implements AutoCloseable {
    private static final int LINKS_PER_QUERY = 2000;

    private final EmbedTree tree;
    private final List<RowSpool> links;
    private final RowSpool keys;

    ParentResolver(EmbedTree tree, Path scratch) {
        this.tree = tree;
        links = tree.all().stream().map(node -> new RowSpool(scratch)).toList();
        keys = new RowSpool(scratch);
    }

    /** Adds a link whose parents hold, or held, a changed row. */
    void start(EmbedNode node, Row link) {
        if (CellSelector.hasValues(link)) {
            links.get(node.number()).add(link);
        }
    }

    /** Leaves out the document with this key, because it is built anyway. */
    void skip(Row key) {
        keys.remember(key);
    }

    boolean isDone() {
        return keys.size() == 0 && links.stream().allMatch(spool -> spool.size() == 0);
    }

    /**
     * Returns more keys of documents, after at most one query for each embed. The list may be empty even though
     * {@link #isDone} is false.
     */
    List<Row> next(int most, RowFinder finder) {
        // The loop runs backwards, so that each embed comes after the embeds inside it.
        for (int number = links.size() - 1; number >= 0 && keys.size() < most; number--) {
            List<Row> taken = links.get(number).take(LINKS_PER_QUERY);
            if (!taken.isEmpty()) {
                step(tree.all().get(number), taken, finder);
            }
        }
        return keys.take(most);
    }

    private void step(EmbedNode node, List<Row> values, RowFinder finder) {
        EmbedNode parent = tree.parent(node).orElse(null);
        TableSchema table = parent == null ? tree.root() : parent.schema();
        CellSelector wanted = parent == null ? tree.key() : parent.link();
        Consumer<Row> found = parent == null ? keys::add : link -> start(parent, link);
        List<Integer> known = node.parentLink().indexes();
        if (known.containsAll(wanted.indexes())) {
            CellSelector within = new CellSelector(
                    wanted.indexes().stream().map(known::indexOf).toList());
            values.forEach(link -> found.accept(within.of(link)));
        } else {
            RowQuery lookup = new RowQuery(
                    table.withColumns(wanted.columns(table)),
                    node.parentLink().columns(table),
                    List.of(),
                    Long.MAX_VALUE);
            finder.find(lookup, values, (row, index) -> found.accept(row));
        }
    }

    @Override
    public void close() {
        links.forEach(RowSpool::close);
        keys.close();
    }
}
