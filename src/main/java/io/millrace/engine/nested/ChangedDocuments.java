package io.millrace.engine.nested;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.source.RowFinder;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Tells verify which documents may differ from its snapshot because an embedded row has changed. Each change to an
 * embedded table marks its row's key and links (see {@link EmbedNode}). That is enough, because the topmost changed row
 * of a document either is in the document or has a link that the document has.
 */
public final class ChangedDocuments {
    private static final byte KEY = 0;
    private static final byte LINK = 1;

    private final NestedRoute nestedRoute;
    private final Position cut;
    private final Consumer<byte[]> mark;
    private final Predicate<byte[]> isMarked;
    private boolean anyMayDiffer;

    /** The caller keeps the marks, in a set that may grow to any size. */
    public ChangedDocuments(NestedRoute nestedRoute, Position cut, Consumer<byte[]> mark, Predicate<byte[]> isMarked) {
        this.nestedRoute = nestedRoute;
        this.cut = cut;
        this.mark = mark;
        this.isMarked = isMarked;
    }

    /**
     * Marks a change, to any table, that Redis or the snapshot may lack. Throws {@link DocumentsOutdatedException} if
     * the change may affect any document.
     */
    public void add(Change change) {
        for (EmbedNode node : nestedRoute.tree().nodesOf(change.schema().name())) {
            EmbeddedChange embedded = EmbeddedChange.of(change, node);
            mark.accept(mark(node, KEY, embedded.oldKey()));
            mark.accept(mark(node, KEY, embedded.newKey()));
            mark.accept(mark(node, LINK, embedded.oldLink()));
            mark.accept(mark(node, LINK, embedded.newLink()));
            // Redis may have the row under a parent that neither the log nor the snapshot names.
            anyMayDiffer |= node.needsNotes()
                    && embedded.oldKey().isPresent()
                    && !change.position().isAfter(cut);
        }
    }

    /**
     * Returns those of the snapshot's documents in which nothing has changed. The documents are built again from the
     * source, because delivery may have given Redis content whose changes are not in the journal yet.
     *
     * @param catchUp passes the journal's latest changes to {@link #add}
     */
    public Set<Row> unchanged(List<Row> documents, Runnable catchUp) {
        Set<Row> unchanged = Collections.newSetFromMap(new IdentityHashMap<>());
        RowFinder finder = nestedRoute.source().finder(List.of());
        CellSelector rootCells = nestedRoute.tree().rootCells();
        for (int done = 0; done < documents.size(); ) {
            List<Row> now = nestedRoute.fetch(documents.subList(done, documents.size()).stream()
                    .map(rootCells::of)
                    .toList());
            DocumentBuilder.Built built = nestedRoute
                    .documents()
                    .build(now.stream().filter(Row::isPresent).toList(), finder);
            catchUp.run();
            Iterator<Row> rebuilt = built.documents().iterator();
            for (int i = 0; i < now.size() && (rebuilt.hasNext() || !now.get(i).isPresent()); i++) {
                Row document = documents.get(done++);
                if (now.get(i).isPresent()
                        && startsWith(document, rebuilt.next())
                        && !anyMayDiffer
                        && !isTouched(document, nestedRoute.tree().top(), built.embeddedRows())) {
                    unchanged.add(document);
                }
            }
        }
        return unchanged;
    }

    /** Compares only the document's own cells, because a shaped row has its computed values after them. */
    private static boolean startsWith(Row shaped, Row document) {
        return IntStream.range(0, document.size()).allMatch(cell -> document.sameCell(cell, shaped));
    }

    private boolean isTouched(Row parent, List<EmbedNode> nodes, EmbeddedRows embeddedRows) {
        for (EmbedNode node : nodes) {
            Row link = node.parentLink().of(parent);
            if (CellSelector.hasValues(link) && isMarked.test(mark(node, LINK, link))) {
                return true;
            }
            for (Row row : embeddedRows.childrenOf(parent, node)) {
                if (isMarked.test(mark(node, KEY, node.key().of(row)))
                        || isTouched(row, node.children(), embeddedRows)) {
                    return true;
                }
            }
        }
        return false;
    }

    private static byte[] mark(EmbedNode node, byte kind, Row values) {
        ByteBuffer mark = ByteBuffer.allocate(2 + values.byteSize())
                .put((byte) node.number())
                .put(kind);
        values.writeTo(mark);
        return mark.array();
    }
}
