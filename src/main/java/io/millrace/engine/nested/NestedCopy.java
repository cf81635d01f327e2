package io.millrace.engine.nested;

import io.millrace.engine.route.NestedSchema;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.Column;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Mapping;
import io.millrace.redis.RowNotes;
import io.millrace.source.Baseline;
import io.millrace.source.EmbeddingSource;
import io.millrace.source.RowFinder;
import io.millrace.source.Snapshot;
import io.millrace.transform.ColumnMapper;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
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
        Mapping mapping = routePart.route().mapping();
        List<TableSchema> embedded = new ArrayList<>();
        List<Baseline> baselines = new ArrayList<>();
        for (Embed embed : Embed.flatten(mapping.embeds())) {
            try (Snapshot.TableCopy copy = snapshot.open(embed.table())) {
                embedded.add(EmbedNode.select(embed, copy.table().schema()));
                baselines.add(copy.baseline());
                if (routePart.needsLog()) {
                    EmbeddedTables.requireFollowable(
                            embed, copy.table(), context.source().catalog());
                }
            }
        }
        // The rows that are added may have more columns, which other routes use.
        List<Column> used = new ColumnMapper(mapping, root).usedColumns();
        tree = EmbedTree.of(mapping, root, embedded);
        boolean sealed = tree.all().stream().anyMatch(EmbedNode::notesHoldUnwrittenColumns);
        nestedSchema = new NestedSchema(root.withColumns(used), embedded, baselines, sealed ? Boolean.TRUE : null);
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

    /** Passes on the note of each embedded row that needs one, including rows that no document holds yet. */
    public void readNotes(Function<String, RowNotes> byTopic, NoteTaker taker) {
        for (EmbedNode node : tree.all().stream().filter(EmbedNode::needsNotes).toList()) {
            List<Column> key = node.key().columns(node.schema());
            List<Column> link = node.link().columns(node.schema());
            TableSchema read = node.schema()
                    .withColumns(node.schema().columns().stream()
                            .filter(column -> key.contains(column) || link.contains(column))
                            .toList());
            CellSelector keyCells = CellSelector.ofLogged(key, read);
            CellSelector linkCells = CellSelector.ofLogged(link, read);
            RowNotes notes = byTopic.apply(ParentNote.topic(node));
            try (Snapshot.TableCopy copy = snapshot.open(node.table())) {
                copy.start(read);
                for (Row row = copy.next(); row != null; row = copy.next()) {
                    ParentNote note = new ParentNote(Position.START, Set.of(CellSelector.bytes(linkCells.of(row))));
                    taker.take(notes, CellSelector.id(keyCells.of(row)), note.toBytes());
                }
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

    @FunctionalInterface
    public interface NoteTaker {
        void take(RowNotes notes, byte[] id, byte[] value);
    }
}
