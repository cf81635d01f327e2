package io.millrace.source;

import io.millrace.model.change.TableName;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;

/** The catalogue of a source whose rows are documents, so that only the data can tell which fields there are. */
public interface DocumentCatalog extends Catalog {

    /** The agent's database is the only schema. */
    @Override
    default String defaultSchema() {
        return schemas().get(0);
    }

    /**
     * Returns the top-level fields of a sample of the documents, and those of {@code sought} that a short search finds
     * in any document.
     */
    Set<String> fieldNames(TableName collection, Collection<String> sought);

    /**
     * Returns the statement that makes the log carry each document as an update left it, unless the log does so
     * already.
     */
    Optional<String> howToLogUpdatedDocuments(TableName collection);
}
