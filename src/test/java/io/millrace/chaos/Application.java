package io.millrace.chaos;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The application's one connection to an SQL database, which it opens again after the server went away. */
final class Application {
    private final Supplier<Connection> connect;
    private final Predicate<SQLException> meansServerAway;
    private @Nullable Connection connection;

    Application(Supplier<Connection> connect, Predicate<SQLException> meansServerAway) {
        this.connect = connect;
        this.meansServerAway = meansServerAway;
    }

    /** As {@link Source#transact}, which {@code begin} opens. */
    boolean transact(String begin, List<Step> steps, long firstStamp, boolean commit, StepWriter writer) {
        try {
            if (connection == null) {
                connection = connect.get();
            }
        } catch (IllegalStateException serverAway) {
            return false;
        }
        try (Statement statement = connection.createStatement()) {
            statement.execute(begin);
            for (int i = 0; i < steps.size(); i++) {
                writer.write(statement, steps.get(i), firstStamp + i);
            }
            statement.execute(commit ? "COMMIT" : "ROLLBACK");
            return true;
        } catch (SQLException failure) {
            if (meansServerAway.test(failure)) {
                connection = null;
                return false;
            }
            throw new IllegalStateException("The application's transaction was refused.", failure);
        }
    }

    interface StepWriter {
        void write(Statement statement, Step step, long stamp) throws SQLException;
    }
}
