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
 * @param nameVersion the transaction that last renamed it, moved it or gave it away
 * @param schemaVersion the transaction that put it in its schema
 * @param attachVersion for a partition below another relation, the transaction that put it there
 * @param ancestors the partitioned tables above it
 * @param partitions those right below it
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

    /** Those that hold its rows: itself, unless it is partitioned. */
    public List<Relation> leaves() {
        return tree().filter(relation -> !relation.isPartitioned()).toList();
    }

    public long[] leafOids() {
        return leaves().stream().mapToLong(Relation::oid).toArray();
    }

    /** Itself and everything below it. */
    public Stream<Relation> tree() {
        return Stream.concat(Stream.of(this), partitions.stream().flatMap(Relation::tree));
    }

    /** For a FROM clause. The log has the rows of inheritance children under their own names, so a copy leaves them out. */
    public String fromClause() {
        return (isPartitioned() ? "" : "ONLY ") + PostgresQuoting.table(name);
    }

    /**
     * The replica identity: what the log has of an old row.
     *
     * @param key the columns of the index that serves as one; a deferrable primary key does not
     * @param storedColumn whether it takes in a stored generated column
     * @param virtualColumn whether it takes in a virtual generated column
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
