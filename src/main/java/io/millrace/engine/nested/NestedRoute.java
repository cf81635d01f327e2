package io.millrace.engine.nested;

import io.millrace.engine.route.NestedSchema;
import io.millrace.engine.route.RoutePart;
import io.millrace.model.change.Row;
import io.millrace.model.change.Transaction;
import io.millrace.source.EmbeddingSource;
import io.millrace.source.Source;
import io.millrace.transform.Transforms;
import java.util.List;

/**
 * What one route needs to build documents from the live source. It is valid until the route's next copy, and is not
 * thread-safe.
 */
public final class NestedRoute {

    private final EmbeddingSource source;
    private final EmbedTree tree;
    private final DocumentBuilder documents;
    private final boolean sealsNotes;

    public NestedRoute(RoutePart routePart, NestedSchema nestedSchema, Source source, Transforms transforms) {
        this.source = EmbeddingSource.require(source);
        sealsNotes = nestedSchema.sealsNotes();
        tree = EmbedTree.of(routePart.route().mapping(), nestedSchema);
        documents = DocumentBuilder.of(routePart, tree, transforms);
    }

    public boolean sealsNotes() {
        return sealsNotes;
    }

    EmbeddingSource source() {
        return source;
    }

    EmbedTree tree() {
        return tree;
    }

    DocumentBuilder documents() {
        return documents;
    }

    /** Calls {@link Source#fetch} for rows of the entity's own table. */
    List<Row> fetch(List<Row> rows) {
        return source.fetch(tree.root(), tree.key().indexes(), rows, Transaction.NONE);
    }
}
