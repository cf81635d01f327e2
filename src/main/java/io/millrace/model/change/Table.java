package io.millrace.model.change;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A table or view as the catalogue describes it.
 *
 * @param details one for each of the schema's columns
 * @param primaryKey empty if there is none
 * @param uniqueKeys the columns of each unique, non-null, non-deferrable index that covers every row, the primary key's
 *     first
 * @param uniqueIndexes as {@code uniqueKeys}, but their columns may hold NULL
 * @param oldValues the columns whose old values the log carries on a delete, in every partition
 */
public record Table(
        TableSchema schema,
        Kind kind,
        List<Detail> details,
        List<Column> primaryKey,
        List<List<Column>> uniqueKeys,
        List<List<Column>> uniqueIndexes,
        Set<Column> oldValues) {

    /** Creates a table whose unique indexes are all keys. */
    public Table(
            TableSchema schema,
            Kind kind,
            List<Detail> details,
            List<Column> primaryKey,
            List<List<Column>> uniqueKeys,
            Set<Column> oldValues) {
        this(schema, kind, details, primaryKey, uniqueKeys, uniqueKeys, oldValues);
    }

    public Table withSchema(TableSchema next) {
        return new Table(next, kind, details, primaryKey, uniqueKeys, uniqueIndexes, oldValues);
    }

    /** Returns whether no two rows can share the values of these columns after a commit. */
    public boolean isUnique(Collection<Column> key) {
        return uniqueKeys.stream().anyMatch(key::containsAll) || (!primaryKey.isEmpty() && key.containsAll(primaryKey));
    }

    /**
     * Returns the columns whose old values a delete must carry. Rows can share a deferrable key until the commit, so
     * such a key needs all logged columns.
     */
    public List<Column> identifying(List<Column> key) {
        return key.isEmpty() || uniqueKeys.stream().anyMatch(key::containsAll)
                ? key
                : Stream.concat(key.stream(), schema.columns().stream().filter(Column::logged))
                        .distinct()
                        .toList();
    }

    public enum Kind {
        TABLE,
        PARTITION,
        /** This kind covers anything that can be read but has no log. */
        VIEW
    }

    /**
     * What discovery shows of a column. Sizes that do not apply are 0.
     *
     * @param readable whether the account may select it
     */
    public record Detail(boolean nullable, boolean identity, boolean readable, int length, int precision, int scale) {}
}
