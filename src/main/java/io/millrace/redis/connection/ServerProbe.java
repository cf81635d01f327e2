package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.pipeline.Credentials.Address;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Optional;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.X509TrustManager;
import org.springframework.boot.ssl.SslManagerBundle;

/** Finds out which protocol a server speaks. It runs only after a connection has failed, and sends no credentials. */
enum ServerProbe {
    PLAIN,
    TLS,
    SILENCE,
    OTHER;

    private static final int TIMEOUT_MILLIS = 2000;

    static ServerProbe of(Address server) {
        try {
            String answer = ping(server);
            return answer.startsWith("+") || answer.startsWith("-") ? PLAIN : inTls(server);
        } catch (SocketTimeoutException e) {
            return SILENCE;
        } catch (IOException e) {
            // A TLS server hangs up on plain text, and so does a proxy with nothing behind it.
            return inTls(server);
        }
    }

    /**
     * Returns the error that a server sends to every client before it hangs up. Lettuce drops it, since it answers no
     * command.
     */
    static Optional<Reply.Failure> refusal(Address server) {
        try {
            return Optional.of(ping(server))
                    .filter(answer ->
                            answer.startsWith("-DENIED") || answer.startsWith("-" + RedisErrors.TOO_MANY_CLIENTS))
                    .map(answer -> new Reply.Failure(answer.substring(1).strip()));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** Sends a plain {@code PING}, and returns the start of the answer. */
    private static String ping(Address server) throws IOException {
        try (Socket socket = new Socket()) {
            connect(socket, server);
            socket.getOutputStream().write("PING\r\n".getBytes(UTF_8));
            byte[] answer = new byte[128];
            return new String(answer, 0, Math.max(0, socket.getInputStream().read(answer)), UTF_8);
        }
    }

    private static ServerProbe inTls(Address server) {
        DistrustingManager trustManager = new DistrustingManager();
        try (SSLSocket socket = (SSLSocket) SslManagerBundle.from(trustManager)
                .createSslContext("TLS")
                .getSocketFactory()
                .createSocket()) {
            connect(socket, server);
            socket.startHandshake();
            return TLS;
        } catch (IOException e) {
            return trustManager.sawCertificate ? TLS : OTHER;
        }
    }

    private static void connect(Socket socket, Address server) throws IOException {
        socket.connect(new InetSocketAddress(server.host(), server.port()), TIMEOUT_MILLIS);
        socket.setSoTimeout(TIMEOUT_MILLIS);
    }

    /** Rejects every certificate, and only records that the server showed one. */
    private static final class DistrustingManager implements X509TrustManager {
        private boolean sawCertificate;

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
            sawCertificate = true;
            throw new CertificateException();
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
            throw new CertificateException();
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
