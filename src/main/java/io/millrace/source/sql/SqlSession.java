package io.millrace.source.sql;

import io.millrace.model.problem.ProblemException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * One JDBC connection, whose failures are thrown as problems. One thread runs its statements, and any thread may close
 * it, which ends the statement that is running.
 */
public abstract class SqlSession implements AutoCloseable {
    private final Connection connection;
    private volatile boolean running;

    protected SqlSession(Connection connection) {
        this.connection = connection;
    }

    /** Translates an error of the driver into its cause and fix. */
    public abstract ProblemException explain(SQLException failure);

    public abstract boolean isClosed();

    @Override
    public abstract void close();

    /** Logs out and closes. Only the session's own thread may call it, while no statement is running. */
    public void quit() {
        close();
    }

    public final void execute(String sql) {
        running = true;
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
        } catch (SQLException failure) {
            throw explain(failure);
        } finally {
            running = false;
        }
    }

    public final <T> List<T> query(String sql, RowReader<T> reader, Object... parameters) {
        running = true;
        try (PreparedStatement statement = prepare(sql, parameters);
                ResultSet rows = statement.executeQuery()) {
            List<T> results = new ArrayList<>();
            while (rows.next()) {
                results.add(reader.read(rows));
            }
            return results;
        } catch (SQLException failure) {
            throw explain(failure);
        } finally {
            running = false;
        }
    }

    public final <T> T queryOne(String sql, RowReader<T> reader, Object... parameters) {
        return query(sql, reader, parameters).get(0);
    }

    public final <T> T closeOnFailure(Supplier<T> work) {
        try {
            return work.get();
        } catch (RuntimeException | Error failure) {
            close();
            throw failure;
        }
    }

    protected final boolean isRunningStatement() {
        return running;
    }

    protected final PreparedStatement prepare(String sql, Object... parameters) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
        return statement;
    }

    @FunctionalInterface
    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }
}
