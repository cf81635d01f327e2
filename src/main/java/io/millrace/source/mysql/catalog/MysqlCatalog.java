package io.millrace.source.mysql.catalog;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.source.Catalog;
import io.millrace.source.mysql.connection.MysqlConnections;
import io.millrace.source.mysql.value.SqlType;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The server's databases are the schemas. */
public record MysqlCatalog(MysqlConnections server) implements Catalog {
    @Override
    public List<String> schemas() {
        return server.read(session -> session.query(
                "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME NOT IN"
                        + " ('information_schema', 'performance_schema', 'mysql', 'sys') ORDER BY 1",
                row -> row.getString(1)));
    }

    @Override
    public String defaultSchema() {
        return server.credentials().database();
    }

    @Override
    public List<TableName> tables(String schema) {
        return server.read(session -> session.query(
                "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? ORDER BY 2",
                row -> new TableName(row.getString(1), row.getString(2)),
                schema));
    }

    @Override
    public Map<TableName, Table> describe(Collection<TableName> tables) {
        Map<TableName, Table> described = new HashMap<>();
        MysqlTables.of(server, tables).forEach((name, description) -> described.put(name, description.table()));
        return described;
    }

    @Override
    public List<String> howToLogOldValues(Table table, List<Column> columns) {
        return List.of("SET GLOBAL binlog_row_image = FULL;");
    }

    @Override
    public Map<DataType, List<String>> typeNames() {
        return SqlType.names();
    }
}
