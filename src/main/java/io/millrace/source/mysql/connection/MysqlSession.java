package io.millrace.source.mysql.connection;

import io.millrace.source.sql.SqlSession;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A connection to MySQL or MariaDB. */
public final class MysqlSession extends SqlSession {
    private final Connection connection;
    private final MysqlSocket wire;
    private final MysqlErrors failures;
    private @Nullable NameCase nameCase;

    MysqlSession(Connection connection, MysqlSocket wire, MysqlErrors failures) {
        super(connection);
        this.connection = connection;
        this.wire = wire;
        this.failures = failures;
    }

    /** The first column of the first row; empty for NULL. */
    public String value(String sql, Object... parameters) {
        return queryOne(sql, row -> Objects.toString(row.getString(1), ""), parameters);
    }

    public NameCase nameCase() {
        if (nameCase == null) {
            nameCase = value("SELECT @@lower_case_table_names").equals("0") ? NameCase.SENSITIVE : NameCase.INSENSITIVE;
        }
        return nameCase;
    }

    /** Rows that arrive one at a time, however many there are. Only closing the session stops them early. */
    public ResultSet stream(String sql, Object... parameters) throws SQLException {
        PreparedStatement statement = prepare(sql, parameters);
        statement.setFetchSize(1);
        statement.closeOnCompletion();
        return statement.executeQuery();
    }

    @Override
    public boolean isClosed() {
        return wire.socket().isClosed();
    }

    @Override
    public MysqlException explain(SQLException failure) {
        return failures.of(failure);
    }

    /** Without the log-out, the server would log an aborted connection. */
    @Override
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
}
