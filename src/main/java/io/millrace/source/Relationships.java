package io.millrace.source;

import io.millrace.model.change.TableName;
import java.util.List;
import java.util.Set;

/**
 * What the catalogue says about joining one table with others. Columns go by their names.
 *
 * @param foreignKeys those that lead from this table
 * @param uniqueColumns each set of columns whose values no two rows share, unless one of them is NULL
 */
public record Relationships(List<ForeignKey> foreignKeys, List<Set<String>> uniqueColumns) {

    /** @param targetColumns one for each of {@code columns} */
    public record ForeignKey(List<String> columns, TableName target, List<String> targetColumns) {}
}
