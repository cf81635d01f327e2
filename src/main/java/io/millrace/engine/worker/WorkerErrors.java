package io.millrace.engine.worker;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.util.Causes;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/** Turns any exception that a worker catches into a {@link Problem} with a cause and a fix. */
public final class WorkerErrors {
    private static final Logger log = LoggerFactory.getLogger(WorkerErrors.class);

    private WorkerErrors() {}

    public static Problem describe(Throwable failure) {
        if (failure instanceof ProblemException known) {
            return known.problem();
        }
        if (failure instanceof OutOfMemoryError) {
            long heapMegabytes = Runtime.getRuntime().maxMemory() >> 20;
            return new Problem(
                    Problem.Code.ROW_TOO_LARGE,
                    "The heap of " + heapMegabytes + " MB was too small for the rows in flight.",
                    "Millrace tries again. If this repeats, start it with -Xmx" + 2 * heapMegabytes + "m.");
        }
        if (failure instanceof DataAccessException || failure instanceof TransactionException) {
            return new Problem(
                    Problem.Code.INTERNAL,
                    "Millrace's store failed: " + driverMessage(failure),
                    "Check the space and the permissions of the data folder or, with SPRING_DATASOURCE_URL, that database.");
        }
        log.error("Unexpected failure", failure);
        return new Problem(
                Problem.Code.INTERNAL,
                "Millrace failed unexpectedly (" + failure.getClass().getSimpleName() + ").",
                "It tries again. Please report this with the stack trace from the log.");
    }

    /**
     * Returns the message of the innermost {@link SQLException}. Spring's own message quotes the statement, and a
     * socket's may be empty.
     */
    private static String driverMessage(Throwable failure) {
        return Causes.of(failure)
                .filter(SQLException.class::isInstance)
                .reduce((outer, inner) -> inner)
                .map(Throwable::getMessage)
                .orElse(failure.getClass().getSimpleName());
    }
}
