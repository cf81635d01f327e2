package io.millrace.source.mysql.connection;

import io.millrace.source.sql.SqlSession;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

public final class MysqlSession extends SqlSession {
    private final Connection connection;
    private final MysqlSocket socket;
    private final MysqlErrors errors;
    private @Nullable NameCase nameCase;

    MysqlSession(Connection connection, MysqlSocket socket, MysqlErrors errors) {
        super(connection);
        this.connection = connection;
        this.socket = socket;
        this.errors = errors;
    }

    /** Returns the first column of the first row, or an empty string for NULL. */
    public String queryString(String sql, Object... parameters) {
        return queryOne(sql, row -> Objects.toString(row.getString(1), ""), parameters);
    }

    public long connectionId() {
        return Long.parseLong(queryString("SELECT CONNECTION_ID()"));
    }

    public void startConsistentRead() {
        execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    }

    public NameCase nameCase() {
        if (nameCase == null) {
            nameCase = queryString("SELECT @@lower_case_table_names").equals("0")
                    ? NameCase.SENSITIVE
                    : NameCase.INSENSITIVE;
        }
        return nameCase;
    }

    /** Streams the rows one at a time, however many there are. Only closing the session stops the query early. */
    public ResultSet stream(String sql, Object... parameters) throws SQLException {
        PreparedStatement statement = prepare(sql, parameters);
        statement.setFetchSize(1);
        statement.closeOnCompletion();
        return statement.executeQuery();
    }

    @Override
    public boolean isClosed() {
        return socket.plainSocket().isClosed();
    }

    @Override
    public MysqlException explain(SQLException failure) {
        return errors.explain(failure);
    }

    /** Without the log-out, the server would log an aborted connection. */
    @Override
    public void quit() {
        try (socket) {
            connection.close();
        } catch (SQLException alreadyGone) {
            // The log-out is optional, and the socket is closed either way.
        }
    }

    @Override
    public void close() {
        socket.close();
    }
}
