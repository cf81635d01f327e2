package io.millrace.engine.nested;

import io.millrace.engine.route.Assignment;
import io.millrace.engine.route.Nesting;
import io.millrace.model.change.Row;
import io.millrace.model.change.Transaction;
import io.millrace.source.Source;
import io.millrace.transform.Transforms;
import java.util.List;

/** One route's documents, for as long as one copy holds. It serves one thread. */
public final class Nest {
    private static final Transaction ANY_MOMENT = new Transaction("", 0);

    private final Source source;
    private final Tree tree;
    private final Documents documents;
    private final boolean sealsNotes;

    public Nest(Assignment assignment, Nesting nesting, Source source, Transforms transforms) {
        this.source = source;
        sealsNotes = nesting.sealsNotes();
        tree = Tree.of(assignment.route().mapping(), nesting);
        documents = Documents.of(assignment, tree, transforms);
    }

    public boolean sealsNotes() {
        return sealsNotes;
    }

    Source source() {
        return source;
    }

    Tree tree() {
        return tree;
    }

    Documents documents() {
        return documents;
    }

    /** As {@link Source#fetch}, for rows of the entity's own table. */
    List<Row> fetch(List<Row> rows) {
        return source.fetch(tree.root(), tree.key().indexes(), rows, ANY_MOMENT);
    }
}
