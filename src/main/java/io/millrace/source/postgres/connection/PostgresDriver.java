package io.millrace.source.postgres.connection;

import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import java.sql.SQLException;
import java.util.Properties;
import org.postgresql.PGProperty;
import org.postgresql.jdbc.PgConnection;
import org.postgresql.util.HostSpec;

/** Configures pgjdbc and logs in with it. */
final class PostgresDriver {
    static final int OLDEST_VERSION = 14;

    private static final int CONNECT_SECONDS = 10;
    private static final int CANCEL_SECONDS = 2;

    private final Credentials credentials;

    PostgresDriver(Credentials credentials) {
        this.credentials = credentials;
    }

    Properties properties() {
        Properties properties = new Properties();
        PGProperty.USER.set(properties, credentials.username());
        PGProperty.PG_DBNAME.set(
                properties, credentials.database().isEmpty() ? credentials.username() : credentials.database());
        PGProperty.APPLICATION_NAME.set(properties, PostgresConnections.APPLICATION_NAME);
        PGProperty.ASSUME_MIN_SERVER_VERSION.set(properties, OLDEST_VERSION);
        // A pooler in transaction mode would lose a prepared statement between transactions.
        PGProperty.PREPARE_THRESHOLD.set(properties, 0);
        PGProperty.TCP_KEEP_ALIVE.set(properties, true);
        PGProperty.CONNECT_TIMEOUT.set(properties, CONNECT_SECONDS);
        PGProperty.SOCKET_TIMEOUT.set(properties, CONNECT_SECONDS);
        PGProperty.CANCEL_SIGNAL_TIMEOUT.set(properties, CANCEL_SECONDS);
        // The detail of an error can quote a row.
        PGProperty.LOG_SERVER_ERROR_DETAIL.set(properties, false);
        return properties;
    }

    /** No URL is used, because the user's texts would need escaping and the driver would read the local .pgpass. */
    static PgConnection login(Address address, Properties properties, DriverSockets sockets) throws SQLException {
        PgConnection connection =
                new PgConnection(new HostSpec[] {new HostSpec(address.host(), address.port())}, properties, "");
        sockets.loggedIn();
        return connection;
    }

    /**
     * Tries whether {@code pg_hba.conf} admits a login over TLS. The certificate is unchecked, so no password is sent.
     */
    boolean admitsWithTls(Address address) {
        Properties properties = properties();
        DriverSockets sockets = new DriverSockets(Tls.UNCHECKED, Settings.NONE, properties);
        try {
            login(address, properties, sockets).close();
            return true;
        } catch (SQLException failure) {
            // A demand for a client certificate has the same SQLSTATE as a refusal, but only a refusal names the file.
            return sockets.isEncrypted() && !PostgresErrors.text(failure).contains("pg_hba.conf");
        } finally {
            sockets.close();
        }
    }
}
