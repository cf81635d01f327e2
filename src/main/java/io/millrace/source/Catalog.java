package io.millrace.source;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.problem.Fix;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Lists and describes the schemas and tables of a database. */
public interface Catalog {
    /** Returns the schemas in sorted order, without the database's own. */
    List<String> schemas();

    /** Returns the schema of a table that is named without one. */
    String defaultSchema();

    /** Returns a schema's tables in sorted order, with its views and partitions. */
    List<TableName> tables(String schema);

    /** Describes those of the tables that exist. The number of queries does not grow with the tables. */
    Map<TableName, Table> describe(Collection<TableName> tables);

    /** Returns the statements that make the log carry the old values of those columns. */
    List<String> howToLogOldValues(Table table, List<Column> columns);

    /** Says how the account gets to read those columns, which it may not read now. */
    default Fix howToRead(Table table, List<Column> columns) {
        return Fix.of("Grant it SELECT on " + table.schema().name() + ", or exclude those columns.");
    }

    /** Returns the source's type names for each data type, the usual one first. */
    Map<DataType, List<String>> typeNames();

    /**
     * Returns the tables that inherit from each table, at any depth. Partitions do not count, and a table without
     * descendants is left out.
     */
    default Map<TableName, List<TableName>> descendants(Collection<TableName> tables) {
        return Map.of();
    }
}
