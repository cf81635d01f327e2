package io.millrace.source.postgres.connection;

import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import io.millrace.net.TlsContexts;
import io.millrace.source.sql.UnconnectedSocketFactory;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGProperty;
import org.postgresql.ssl.WrappedFactory;

/**
 * Gives pgjdbc the sockets of one connection, and keeps hold of them for {@link CopyStream}. The driver makes its
 * factories by class name and passes them only text, so they find this object by its id.
 */
public final class DriverSockets {
    private static final String ID_PROPERTY = "millraceSockets";
    private static final Map<String, DriverSockets> OPEN = new ConcurrentHashMap<>();

    private final String id = UUID.randomUUID().toString();
    private final @Nullable SSLSocketFactory tls;
    private volatile @Nullable Socket plain;
    private volatile @Nullable Socket encrypted;
    private volatile boolean loggedIn;
    private volatile boolean closed;

    DriverSockets(Tls settings, Settings options, Properties properties) {
        String mode = sslMode(settings, options);
        tls = mode.equals("disable")
                ? null
                : TlsContexts.context(settings.enabled() ? settings : Tls.UNCHECKED)
                        .getSocketFactory();
        OPEN.put(id, this);
        properties.setProperty(ID_PROPERTY, id);
        PGProperty.SOCKET_FACTORY.set(properties, PlainFactory.class.getName());
        PGProperty.SSL_FACTORY.set(properties, TlsFactory.class.getName());
        PGProperty.GSS_ENC_MODE.set(properties, "disable");
        PGProperty.SSL_MODE.set(properties, mode);
        PGProperty.CHANNEL_BINDING.set(
                properties, options.get(PostgresOptions.CHANNEL_BINDING).name().toLowerCase(Locale.ROOT));
    }

    private static String sslMode(Tls settings, Settings options) {
        if (!settings.enabled()) {
            return switch (options.get(Setting.OPTIONAL_TLS)) {
                case NEVER -> "disable";
                case ALLOW -> "allow";
                case PREFER -> "prefer";
            };
        }
        if (settings.trustAnyCertificate()) {
            return "require";
        }
        return options.get(Setting.VERIFY_HOST_NAME) ? "verify-full" : "verify-ca";
    }

    /** Before the login, a new socket is the driver's retry with or without TLS. After it, one is a cancel request. */
    void loggedIn() {
        loggedIn = true;
    }

    Socket plain() {
        return Objects.requireNonNull(plain);
    }

    Socket protocolSocket() {
        return Objects.requireNonNullElse(encrypted, plain());
    }

    boolean isEncrypted() {
        return encrypted != null;
    }

    /** Never blocks, and wakes a thread that is connecting, reading or writing. */
    void close() {
        closed = true;
        OPEN.remove(id);
        Socket socket = plain;
        try {
            if (socket != null) {
                socket.close();
            }
        } catch (IOException ignored) {
            // The socket is unusable even if closing it failed.
        }
    }

    private static DriverSockets lookUp(Properties properties) throws SocketException {
        DriverSockets sockets = OPEN.get(properties.getProperty(ID_PROPERTY));
        if (sockets == null) {
            throw new SocketException("Closed while connecting");
        }
        return sockets;
    }

    public static final class PlainFactory extends UnconnectedSocketFactory {
        private final DriverSockets sockets;

        public PlainFactory(Properties properties) throws SocketException {
            sockets = lookUp(properties);
        }

        @Override
        public Socket createSocket() throws IOException {
            Socket socket = new Socket();
            if (!sockets.loggedIn) {
                sockets.encrypted = null;
                sockets.plain = socket;
                if (sockets.closed) {
                    socket.close();
                }
            }
            return socket;
        }
    }

    /** Applies the trusted certificates and the client certificate of the agent's {@link Tls} settings. */
    public static final class TlsFactory extends WrappedFactory {
        private final DriverSockets sockets;

        public TlsFactory(Properties properties) throws SocketException {
            sockets = lookUp(properties);
            factory = Objects.requireNonNull(sockets.tls);
        }

        @Override
        public Socket createSocket(Socket plain, String host, int port, boolean autoClose) throws IOException {
            Socket socket = super.createSocket(plain, host, port, autoClose);
            if (!sockets.loggedIn) {
                sockets.encrypted = socket;
            }
            return socket;
        }
    }
}
