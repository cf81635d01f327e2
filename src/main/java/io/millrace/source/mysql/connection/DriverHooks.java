package io.millrace.source.mysql.connection;

import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.source.sql.UnconnectedSocketFactory;
import java.io.IOException;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Properties;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import org.mariadb.jdbc.Configuration;
import org.mariadb.jdbc.Driver;
import org.mariadb.jdbc.HostAddress;
import org.mariadb.jdbc.export.ExceptionFactory;
import org.mariadb.jdbc.plugin.TlsSocketPlugin;

/**
 * Makes the JDBC driver use a {@link MysqlSocket}. The driver creates its hooks from their class names, so the socket
 * is passed to them in a thread-local.
 */
public final class DriverHooks extends UnconnectedSocketFactory implements TlsSocketPlugin {
    private static final ThreadLocal<MysqlSocket> CURRENT_SOCKET = new ThreadLocal<>();

    static Connection connect(Address address, Properties options, MysqlSocket socket) throws SQLException {
        options.setProperty("socketFactory", DriverHooks.class.getName());
        options.setProperty("tlsSocketType", DriverHooks.class.getName());
        CURRENT_SOCKET.set(socket);
        try {
            return Driver.connect(Configuration.parse("jdbc:mariadb://" + address + "/", options));
        } finally {
            CURRENT_SOCKET.remove();
        }
    }

    @Override
    public Socket createSocket() {
        return CURRENT_SOCKET.get().plainSocket();
    }

    @Override
    public SSLSocket createSocket(Socket plain, SSLSocketFactory unused) throws IOException {
        return CURRENT_SOCKET.get().startTls();
    }

    @Override
    public String type() {
        return DriverHooks.class.getName();
    }

    @Override
    public TrustManager[] getTrustManager(Configuration configuration, ExceptionFactory factory, HostAddress host) {
        return new TrustManager[0];
    }

    @Override
    public KeyManager[] getKeyManager(Configuration configuration, ExceptionFactory factory) {
        return new KeyManager[0];
    }

    /** {@link MysqlSocket#startTls} has already checked the host name in the handshake. */
    @Override
    public void verify(String host, SSLSession session, long serverThread) {}
}
