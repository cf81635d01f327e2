package io.millrace.source.mysql.connection;

import com.github.shyiko.mysql.binlog.network.ClientCapabilities;
import com.github.shyiko.mysql.binlog.network.protocol.GreetingPacket;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Setting;
import io.millrace.net.TlsContexts;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/**
 * The socket under a connection. Closing it interrupts any call that is blocked on it, which closing the JDBC driver's
 * or the binlog client's connection does not.
 */
public final class MysqlSocket implements AutoCloseable {
    private static final int HEADER_BYTES = 4;
    private static final byte ERROR_PACKET = (byte) 0xff;

    private final RereadableSocket socket = new RereadableSocket();
    private final Credentials credentials;
    private final Set<MysqlSocket> open;
    private @Nullable SSLContext tls;

    private MysqlSocket(Credentials credentials, Set<MysqlSocket> open) {
        this.credentials = credentials;
        this.open = open;
        tls = credentials.tls().enabled() ? TlsContexts.context(credentials.tls()) : null;
    }

    public Socket plainSocket() {
        return socket;
    }

    public void connect() throws IOException {
        if (!socket.isConnected()) {
            Credentials.Address address = credentials.hosts().get(0);
            socket.connect(
                    new InetSocketAddress(address.host(), address.port()), MysqlConnections.CONNECT_TIMEOUT_MILLIS);
        }
    }

    /**
     * Reads the server's greeting ahead of the client, and goes on without TLS unless that offers it. A client would
     * hang up instead, and the server blocks a host after {@code max_connect_errors} handshakes that broke off.
     */
    void dropTlsUnlessOffered() throws IOException {
        connect();
        socket.setSoTimeout(MysqlConnections.CONNECT_TIMEOUT_MILLIS);
        InputStream in = socket.getInputStream();
        byte[] header = new byte[HEADER_BYTES];
        ByteStreams.readFully(in, header);
        byte[] greeting = in.readNBytes(Ints.fromBytes((byte) 0, header[2], header[1], header[0]));
        socket.readAhead = Bytes.concat(header, greeting);
        boolean greeted = greeting.length > 0 && greeting[0] != ERROR_PACKET;
        if (greeted && (new GreetingPacket(greeting).getServerCapabilities() & ClientCapabilities.SSL) == 0) {
            tls = null;
        }
    }

    public boolean usesTls() {
        return tls != null;
    }

    /** Wraps the socket in TLS, after the client has asked the server for it. */
    public SSLSocket startTls() throws IOException {
        if (tls == null) {
            throw new IllegalStateException("TLS is off.");
        }
        Credentials.Address address = credentials.hosts().get(0);
        SSLSocket secure =
                (SSLSocket) tls.getSocketFactory().createSocket(socket, address.host(), address.port(), true);
        if (!credentials.tls().trustAnyCertificate() && credentials.options().get(Setting.VERIFY_HOST_NAME)) {
            SSLParameters parameters = secure.getSSLParameters();
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
            secure.setSSLParameters(parameters);
        }
        return secure;
    }

    @Override
    public void close() {
        open.remove(this);
        try {
            socket.close();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** The next input stream of this socket begins with the bytes that were read ahead. */
    private static final class RereadableSocket extends Socket {
        private byte @Nullable [] readAhead;

        @Override
        public InputStream getInputStream() throws IOException {
            byte[] first = readAhead;
            readAhead = null;
            return first == null
                    ? super.getInputStream()
                    : new SequenceInputStream(new ByteArrayInputStream(first), super.getInputStream());
        }
    }

    /** Tracks the open sockets of one source, so that closing the source closes them all. */
    static final class Group {
        private final Set<MysqlSocket> open = ConcurrentHashMap.newKeySet();
        private volatile boolean closed;

        MysqlSocket add(Credentials credentials) {
            MysqlSocket added = new MysqlSocket(credentials, open);
            open.add(added);
            if (closed) {
                added.close();
            }
            return added;
        }

        void close() {
            closed = true;
            open.forEach(MysqlSocket::close);
        }
    }
}
