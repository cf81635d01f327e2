package io.millrace.source.postgres.log;

import io.millrace.model.change.Column;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.source.postgres.value.PgType;
import java.util.List;

/**
 * A table's columns at the time of a change, and where the log's tuples have them.
 *
 * @param wholeOldRows false if some partition logs only its key, and so has NULL for what it leaves out
 * @param deferrableKey the primary key, if rows may share it inside a transaction
 */
record TupleLayout(TableName name, long oid, List<Cell> cells, boolean wholeOldRows, List<Column> deferrableKey) {
    static final int NOT_SENT = -1;

    TableSchema schema() {
        return new TableSchema(name, oid, cells.stream().map(Cell::column).toList());
    }

    boolean hasAllColumnIds() {
        return cells.stream().allMatch(cell -> cell.column().id() != Column.UNKNOWN_ID);
    }

    /** @param field the column's index in a tuple, or {@link #NOT_SENT} */
    record Cell(Column column, PgType type, int field) {}

    /** Looks a table up in the catalogue. */
    @FunctionalInterface
    interface Resolver {
        ByTransaction resolve(RelationMessage relation, long transaction);

        /** Records the built-in type under a domain, which the catalogue forgets when the domain is dropped. */
        default void noteBaseType(long domain, String builtIn) {}
    }

    /** Column ids that are unknown for one transaction may be known for a later one. This does no I/O. */
    @FunctionalInterface
    interface ByTransaction {
        TupleLayout forTransaction(long transaction);
    }
}
