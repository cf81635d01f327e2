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

    /** The top-level fields of a sample of the documents, and those of {@code sought} that a short search finds in any. */
    Set<String> fieldNames(TableName collection, Collection<String> sought);

    /** The statement after which the log has each document as an update left it; empty if it has that already. */
    Optional<String> howToLogUpdatedDocuments(TableName collection);
}
