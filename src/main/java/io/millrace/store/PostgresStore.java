package io.millrace.store;

import com.zaxxer.hikari.HikariDataSource;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import javax.sql.DataSource;
import org.postgresql.ds.PGSimpleDataSource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;

/** The database that replicas share, as {@code SPRING_DATASOURCE_URL}, {@code _USERNAME} and {@code _PASSWORD} name it. */
record PostgresStore(String url, String username, String password) {
    private static final String EXAMPLE = "jdbc:postgresql://host:5432/millrace";
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    /** The server ends a transaction whose client has been idle for this long, which releases its row locks. */
    private static final Duration IDLE_TRANSACTION_TIMEOUT = Duration.ofSeconds(5);

    /** Creates a pool, which opens no connection until it is used. */
    HikariDataSource pool(String name, int size, Duration socketTimeout) {
        PGSimpleDataSource source = source();
        source.setSocketTimeout((int) Math.max(1, socketTimeout.toSeconds()));
        HikariDataSource pool = new HikariDataSource();
        pool.setPoolName(name);
        pool.setDataSource(new NulFreeDataSource(source));
        pool.setMaximumPoolSize(size);
        pool.setMinimumIdle(1);
        pool.setConnectionTimeout(CONNECT_TIMEOUT.toMillis());
        pool.setValidationTimeout(1000);
        pool.setInitializationFailTimeout(-1);
        return pool;
    }

    /** Throws unless the database can be reached and can hold any text. */
    void check() {
        String encoding;
        try {
            encoding = JdbcClient.create(source())
                    .sql("SHOW server_encoding")
                    .query(String.class)
                    .single();
        } catch (DataAccessException failure) {
            throw new Problem(
                            Problem.Code.UNREACHABLE,
                            "The store's database cannot be opened: "
                                    + failure.getMostSpecificCause().getMessage(),
                            "Check SPRING_DATASOURCE_URL, SPRING_DATASOURCE_USERNAME and SPRING_DATASOURCE_PASSWORD, and"
                                    + " that the database exists.")
                    .exception();
        }
        if (!encoding.equals("UTF8")) {
            throw Refusal.invalid(
                    "The store's database has the encoding " + encoding + ".",
                    "Use one made with CREATE DATABASE millrace ENCODING 'UTF8' TEMPLATE template0.");
        }
    }

    static JdbcTransactionManager transactions(DataSource pool) {
        return new JdbcTransactionManager(pool) {
            @Override
            protected void prepareTransactionalConnection(Connection connection, TransactionDefinition definition)
                    throws SQLException {
                try (Statement statement = connection.createStatement()) {
                    statement.execute(
                            "SET LOCAL idle_in_transaction_session_timeout = " + IDLE_TRANSACTION_TIMEOUT.toMillis()
                                    + "; SET LOCAL tcp_user_timeout = " + IDLE_TRANSACTION_TIMEOUT.toMillis());
                }
            }
        };
    }

    private PGSimpleDataSource source() {
        PGSimpleDataSource source = new PGSimpleDataSource();
        source.setApplicationName("millrace-store");
        source.setConnectTimeout((int) CONNECT_TIMEOUT.toSeconds());
        source.setTcpKeepAlive(true);
        try {
            source.setUrl(url.strip());
        } catch (IllegalArgumentException malformed) {
            // The URL may hold a password, so neither it nor the driver's message, which quotes it, is shown.
            throw Refusal.invalid(
                    "SPRING_DATASOURCE_URL is not a JDBC URL of PostgreSQL.",
                    "Write it as " + EXAMPLE + ", or unset it to keep the store in the data folder.");
        }
        if (!username.isEmpty()) {
            source.setUser(username);
        }
        if (!password.isEmpty()) {
            source.setPassword(password);
        }
        return source;
    }

    @Override
    public String toString() {
        return "PostgresStore[" + username + "]";
    }
}
