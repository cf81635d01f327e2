package io.millrace.source.mysql.connection;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One connection. One thread uses it; any may close it. */
public final class MysqlSession implements AutoCloseable {
    private final Connection connection;
    private final MysqlSocket wire;
    private final MysqlErrors failures;
    private @Nullable NameCase nameCase;

    MysqlSession(Connection connection, MysqlSocket wire, MysqlErrors failures) {
        this.connection = connection;
        this.wire = wire;
        this.failures = failures;
    }

    public void execute(String sql) {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
        } catch (SQLException failure) {
            throw failures.of(failure);
        }
    }

    public <T> List<T> query(String sql, List<?> parameters, RowReader<T> reader) {
        try (PreparedStatement statement = prepare(sql, parameters);
                ResultSet rows = statement.executeQuery()) {
            List<T> all = new ArrayList<>();
            while (rows.next()) {
                all.add(reader.read(rows));
            }
            return all;
        } catch (SQLException failure) {
            throw failures.of(failure);
        }
    }

    /** The first column of the first row; empty for NULL. */
    public String value(String sql, Object... parameters) {
        return query(sql, List.of(parameters), row -> Objects.toString(row.getString(1), ""))
                .get(0);
    }

    public NameCase nameCase() {
        if (nameCase == null) {
            nameCase = value("SELECT @@lower_case_table_names").equals("0") ? NameCase.SENSITIVE : NameCase.INSENSITIVE;
        }
        return nameCase;
    }

    /** Rows that arrive one at a time, however many there are. Only closing the session stops them early. */
    public ResultSet stream(String sql, List<?> parameters) throws SQLException {
        PreparedStatement statement = prepare(sql, parameters);
        statement.setFetchSize(1);
        statement.closeOnCompletion();
        return statement.executeQuery();
    }

    public MysqlException explain(SQLException failure) {
        return failures.of(failure);
    }

    /** Says goodbye first, or the server logs an aborted connection. Only for the thread that uses it, when idle. */
    public void quit() {
        try (wire) {
            connection.close();
        } catch (SQLException alreadyGone) {
            // The goodbye was only a courtesy.
        }
    }

    @Override
    public void close() {
        wire.close();
    }

    private PreparedStatement prepare(String sql, List<?> parameters) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int i = 0; i < parameters.size(); i++) {
            statement.setObject(i + 1, parameters.get(i));
        }
        return statement;
    }

    @FunctionalInterface
    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }
}
