package io.millrace.engine.nested;

import io.millrace.engine.route.NestedSchema;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.source.EmbeddingSource;
import io.millrace.source.RowFinder;
import io.millrace.source.Snapshot;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads an entity's documents, and the notes on their embedded rows, as they were at a snapshot's cut. It is not
 * thread-safe.
 */
public final class NestedCopy implements AutoCloseable {
    private final Snapshot snapshot;
    private final NestedSchema nestedSchema;
    private final EmbedTree tree;
    private final DocumentBuilder documents;
    private final List<Row> waiting = new ArrayList<>();
    private long waitingBytes;
    private RowFinder.@Nullable InSnapshot finder;

    /** Throws if an embedded table no longer fits. */
    public NestedCopy(RoutePart routePart, TableSchema root, Snapshot snapshot, PipelineContext context) {
        this.snapshot = snapshot;
        nestedSchema = EmbeddedTables.describe(
                routePart,
                root,
                (table, taker) -> {
                    try (Snapshot.TableCopy copy = snapshot.open(table)) {
                        taker.accept(copy);
                    }
                },
                context.source().catalog());
        // The rows that are added may have more columns, which other routes use.
        tree = EmbedTree.of(routePart.route().mapping(), root, nestedSchema.embedded());
        documents = DocumentBuilder.of(routePart, tree, context.transforms());
    }

    public NestedSchema nestedSchema() {
        return nestedSchema;
    }

    /** Takes the next root row, and passes documents to {@code each} whenever it has enough rows for a batch. */
    public void add(Row root, Consumer<Row> each) {
        waiting.add(root);
        waitingBytes += root.byteSize();
        if (waiting.size() >= DocumentBuilder.MAX_BATCH || waitingBytes >= DocumentBuilder.ENOUGH_BYTES) {
            buildSome().forEach(each);
        }
    }

    public void flush(Consumer<Row> each) {
        while (!waiting.isEmpty()) {
            buildSome().forEach(each);
        }
    }

    private List<Row> buildSome() {
        if (waiting.isEmpty()) {
            return List.of();
        }
        if (finder == null) {
            finder = EmbeddingSource.require(snapshot)
                    .finder(tree.all().stream().map(EmbedNode::table).toList());
        }
        List<Row> built = documents.build(waiting, finder).documents();
        waiting.subList(0, built.size()).clear();
        waitingBytes = waiting.stream().mapToLong(Row::byteSize).sum();
        return built;
    }

    /**
     * Returns a supplier of the documents of the root rows. Both suppliers return null at their end, and keep doing so.
     */
    public Supplier<@Nullable Row> documentsOf(Supplier<@Nullable Row> roots) {
        Deque<Row> ready = new ArrayDeque<>();
        return () -> {
            while (ready.isEmpty()) {
                Row root = roots.get();
                if (root == null) {
                    ready.addAll(buildSome());
                    return ready.poll();
                }
                add(root, ready::add);
            }
            return ready.poll();
        };
    }

    /** Passes on each row that one of those notes is made of. */
    public void read(ParentNotes notes, Consumer<Row> each) {
        try (Snapshot.TableCopy copy = snapshot.open(notes.read().name())) {
            copy.start(notes.read());
            for (Row row = copy.next(); row != null; row = copy.next()) {
                each.accept(row);
            }
        }
    }

    /** Releases the embedded tables at the source. */
    @Override
    public void close() {
        if (finder != null) {
            finder.close();
            finder = null;
        }
    }
}
