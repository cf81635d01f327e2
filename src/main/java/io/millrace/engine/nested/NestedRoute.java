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
public record NestedRoute(EmbeddingSource source, EmbedTree tree, DocumentBuilder documents, boolean sealsNotes) {
    public static NestedRoute of(RoutePart routePart, NestedSchema nestedSchema, Source source, Transforms transforms) {
        EmbeddingSource embedding = EmbeddingSource.require(source);
        EmbedTree tree = EmbedTree.of(routePart.route().mapping(), nestedSchema);
        return new NestedRoute(
                embedding, tree, DocumentBuilder.of(routePart, tree, transforms), nestedSchema.sealsNotes());
    }

    /** Builds the documents of the first few rows, at least one, with what they embed now. */
    public List<Row> documentsOfFirst(List<Row> roots) {
        return documents.build(roots, source.finder(List.of())).documents();
    }

    List<Row> fetch(List<Row> rows) {
        return source.fetch(tree.root(), tree.key().indexes(), rows, Transaction.NONE);
    }
}
