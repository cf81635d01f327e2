package io.millrace.source;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** What a database holds. */
public interface Catalog {
    /** The users' schemas, sorted. */
    List<String> schemas();

    /** Returns the schema of a table that is named without one. */
    String defaultSchema();

    /** Sorted, with views and partitions. */
    List<TableName> tables(String schema);

    /** Leaves out those that do not exist. The number of queries does not grow with the tables. */
    Map<TableName, Table> describe(Collection<TableName> tables);

    /** The statements after which the log carries the old values of those columns. */
    String howToLogOldValues(Table table, List<Column> columns);

    /** The source's type names for each data type, the usual one first. */
    Map<DataType, List<String>> typeNames();

    /** For those of the tables that have any, the tables that inherit from them at any depth. Partitions do not count. */
    default Map<TableName, List<TableName>> descendants(Collection<TableName> tables) {
        return Map.of();
    }
}
