package io.millrace.migration;

import static java.util.stream.Collectors.joining;

import io.millrace.fixture.SqlDatabase;
import io.millrace.migration.Column.ColumnType;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A table at the source as the test knows it, and the one connection on which it is written, migrated and read. */
final class Table implements AutoCloseable {
    /** Each partition holds so many ids, starting at its number times this. */
    static final int PARTITION_SIZE = 1_000_000;

    final String name;
    final Column id;

    /** It is unique and never NULL, so it can serve as a key or a look-up. */
    final Column code;

    /** Each write gives the row a new one. No migration touches it, so it identifies a change in a stream of any form. */
    final Column revision;

    /** The columns that migrations add, drop and replace. */
    final List<Column> data = new ArrayList<>();

    /** The numbers of its partitions, in rising order; empty if it is not partitioned. */
    final List<Integer> partitions = new ArrayList<>();

    final boolean logsOldRows;

    private final Connection connection;
    private final List<String> history = new ArrayList<>();
    private int serial;

    Table(SqlDatabase database, String name, boolean partitioned, boolean logsOldRows) {
        this.name = name;
        this.logsOldRows = logsOldRows;
        connection = database.connect();
        id = newColumn("id", ColumnType.INT);
        code = newColumn("code", ColumnType.VARCHAR);
        revision = newColumn("revision", ColumnType.SMALLINT);
        if (partitioned) {
            partitions.addAll(List.of(0, 1, 2));
        }
    }

    /** A number that this table has not used before. */
    int next() {
        return ++serial;
    }

    Column newColumn(String columnName, ColumnType type) {
        return new Column(name + "_c" + next(), columnName, type);
    }

    List<Column> columns() {
        return Stream.concat(Stream.of(id, code, revision), data.stream()).toList();
    }

    Optional<Column> column(String columnName) {
        return columns().stream()
                .filter(column -> column.name.equals(columnName))
                .findFirst();
    }

    String columnNames() {
        return columns().stream().map(column -> column.name).collect(joining(", "));
    }

    boolean isPartitioned() {
        return !partitions.isEmpty();
    }

    /** Runs a statement that a failure's report should show. Several, with semicolons, are one transaction on PostgreSQL. */
    void migrate(String sql) {
        note(sql);
        execute(sql);
    }

    void note(String event) {
        history.add(LocalTime.now(ZoneId.systemDefault()).truncatedTo(ChronoUnit.MILLIS) + " " + event);
    }

    List<String> history() {
        return history;
    }

    void execute(String sql) {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        } catch (SQLException e) {
            throw failure(sql, e);
        }
    }

    /** Each row by column label, in the server's text form; NULL is null. */
    List<Map<String, String>> rows(String sql) {
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            List<Map<String, String>> rows = new ArrayList<>();
            while (result.next()) {
                Map<String, String> row = new LinkedHashMap<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.put(result.getMetaData().getColumnLabel(i), result.getString(i));
                }
                rows.add(row);
            }
            return rows;
        } catch (SQLException e) {
            throw failure(sql, e);
        }
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private IllegalStateException failure(String sql, SQLException cause) {
        return new IllegalStateException(sql + " failed after:\n" + String.join("\n", history), cause);
    }
}
