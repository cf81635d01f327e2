package io.millrace.source.postgres.connection;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import java.sql.SQLException;

/** A failed statement. A caller that knows what the {@link SqlState} means in its context replaces the problem. */
public final class PostgresException extends ProblemException {
    private final String state;

    PostgresException(Problem problem, SQLException cause) {
        super(problem, cause);
        state = PostgresErrors.state(cause);
    }

    /** Matches a whole SQLSTATE, or a prefix that names a class of them. */
    public boolean is(String sqlState) {
        return state.startsWith(sqlState);
    }

    public boolean isConnectionLost() {
        return is(SqlState.CONNECTION_CLASS) || is(SqlState.SHUTDOWN_CLASS);
    }
}
