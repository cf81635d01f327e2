package io.millrace.source;

import io.millrace.model.change.Table;
import io.millrace.model.change.TableSchema;

/** What a copy learns of a table before it reads any row. */
public interface DescribedTable {
    Table table();

    /** The table's schema with all that the log knows of its lineage. It waits until the log has been read that far. */
    default TableSchema awaitLineage() {
        return table().schema();
    }

    Baseline baseline();

    /** Returns 0 if the source has no estimate. */
    long estimatedRows();
}
