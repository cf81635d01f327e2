package io.millrace.source.postgres.catalog;

import io.millrace.model.change.TableName;
import io.millrace.source.postgres.connection.PostgresQuoting;
import java.util.List;
import java.util.stream.Stream;

/**
 * A row of {@code pg_class}, with the partitions below it.
 *
 * @param kind {@code relkind}
 * @param owned whether the account has its owner's rights
 * @param toast the id of its TOAST table; 0 if it has none
 * @param nameVersion the transaction that last changed its name, schema or owner
 * @param schemaVersion the transaction that put it in its schema
 * @param attachVersion the transaction that made it a partition of its parent; 0 for the root of the tree
 * @param ancestors the partitioned tables above it
 * @param partitions its direct partitions
 */
public record Relation(
        long oid,
        TableName name,
        long schemaOid,
        char kind,
        boolean logged,
        boolean owned,
        long fileNode,
        long toast,
        long nameVersion,
        long schemaVersion,
        long attachVersion,
        Identity identity,
        List<Long> ancestors,
        List<Relation> partitions) {

    public boolean isPartitioned() {
        return kind == 'p';
    }

    public boolean isTable() {
        return kind == 'r' || isPartitioned();
    }

    /** Returns the relations that store the rows: the leaf partitions, or this one if it is not partitioned. */
    public List<Relation> leaves() {
        return tree().filter(relation -> !relation.isPartitioned()).toList();
    }

    public long[] leafOids() {
        return leaves().stream().mapToLong(Relation::oid).toArray();
    }

    /** Returns this relation and its partitions at every depth. */
    public Stream<Relation> tree() {
        return Stream.concat(Stream.of(this), partitions.stream().flatMap(Relation::tree));
    }

    /** The log has the rows of inheritance children under their own names, so a copy leaves them out with ONLY. */
    public String fromClause() {
        return (isPartitioned() ? "" : "ONLY ") + PostgresQuoting.table(name);
    }

    /**
     * The replica identity, which decides what the log has of an old row.
     *
     * @param key the columns of the identity's index; a deferrable primary key cannot serve as one
     * @param storedColumn whether the identity includes a stored generated column
     * @param virtualColumn whether the identity includes a virtual generated column
     */
    public record Identity(boolean full, List<String> key, boolean storedColumn, boolean virtualColumn) {
        public boolean exists() {
            return full || !key.isEmpty();
        }

        public boolean covers(String column) {
            return full || key.contains(column);
        }
    }
}
