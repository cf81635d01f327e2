package io.millrace.source.postgres.connection;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import java.sql.SQLException;

/** A failed command. Callers that know better what its {@link SqlState} means in their place replace the problem. */
public final class PostgresException extends ProblemException {
    private final String state;

    PostgresException(Problem problem, SQLException cause) {
        super(problem, cause);
        state = PostgresErrors.state(cause);
    }

    /** Takes a code or a class of codes. */
    public boolean is(String sqlState) {
        return state.startsWith(sqlState);
    }

    public boolean isConnectionLost() {
        return is(SqlState.CONNECTION_CLASS) || is(SqlState.SHUTDOWN_CLASS);
    }
}
