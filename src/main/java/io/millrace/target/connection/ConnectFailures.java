package io.millrace.target.connection;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.millrace.change.Problem;
import io.millrace.change.Problem.Code;
import io.millrace.change.ProblemException;
import io.millrace.pipeline.Credentials.Address;
import io.millrace.pipeline.Tls;
import io.millrace.pipeline.TlsContexts;
import io.netty.channel.ConnectTimeoutException;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandshakeTimeoutException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.UnknownHostException;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.security.cert.CertificateException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocket;

/** Tells apart the ways in which a first contact with a server fails. */
final class ConnectFailures {
    private static final int PROBE_MILLIS = 2000;

    private final Address server;
    private final Tls tls;
    private final List<Throwable> causes = new ArrayList<>();

    private ConnectFailures(Address server, Tls tls, Throwable failure) {
        this.server = server;
        this.tls = tls;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            causes.add(cause);
        }
    }

    static ProblemException explain(Address server, Tls tls, Throwable failure) {
        ConnectFailures failures = new ConnectFailures(server, tls, failure);
        for (Throwable cause : failures.causes) {
            if (cause instanceof RedisCommandExecutionException) {
                // Without the cause, whose text may quote the password.
                return Problems.of(server, new Reply.Failure(String.valueOf(cause.getMessage())))
                        .exception();
            }
        }
        return failures.problem().exception(failure);
    }

    private Problem problem() {
        if (has(InterruptedException.class)) {
            return Problems.stopped();
        }
        if (has(UnknownHostException.class)) {
            return new Problem(
                    Code.UNKNOWN_HOST, "The host '" + server.host() + "' is unknown.", "Correct the host's name.");
        }
        if (has(ConnectTimeoutException.class) || has(NoRouteToHostException.class)) {
            return unreachable("cannot be reached", "Check the host, the port and any firewall between.");
        }
        if (has(ConnectException.class)) {
            return unreachable("refused the connection", "Check the host and the port, and that Redis is running.");
        }
        boolean silent = has(RedisCommandTimeoutException.class) || has(TimeoutException.class);
        if (tls.enabled()) {
            return withTls(silent);
        }
        if (silent) {
            return unreachable("took the connection but does not answer", "Check that it is Redis, and not frozen.");
        }
        return speaksTls()
                ? tls("expects TLS", "Set enableTls, or use a rediss:// address.")
                : unreachable("closed the connection without an answer", "Check that it is Redis, and is running.");
    }

    private Problem withTls(boolean silent) {
        if (has(CertPathBuilderException.class) || has(CertPathValidatorException.class)) {
            return tls(
                    "has a certificate that is not trusted, or has expired",
                    "Give the certificate of its authority in certificatePath, or upload it.");
        }
        if (has(CertificateException.class)) {
            return tls(
                    "has a certificate that is not for the host name '" + server.host() + "'",
                    "Use a host name that the certificate lists.");
        }
        if (silent || has(NotSslRecordException.class) || has(SslHandshakeTimeoutException.class)) {
            return tls("does not answer in TLS", "Turn enableTls off, or give the server's TLS port.");
        }
        return has(SSLException.class) || speaksTls()
                ? tls(
                        "ended the TLS handshake",
                        "If it asks for a client certificate, give a key store with one that it trusts.")
                : unreachable("closed the connection without an answer", "Check that it is Redis, with TLS on.");
    }

    /** A TLS server hangs up on plain text without a word, and so does a proxy with nothing behind it. */
    private boolean speaksTls() {
        try (SSLSocket socket = (SSLSocket) TlsContexts.context(new Tls(true, true, null, null))
                .getSocketFactory()
                .createSocket()) {
            socket.connect(new InetSocketAddress(server.host(), server.port()), PROBE_MILLIS);
            socket.setSoTimeout(PROBE_MILLIS);
            socket.startHandshake();
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    private boolean has(Class<? extends Throwable> type) {
        return causes.stream().anyMatch(type::isInstance);
    }

    private Problem unreachable(String predicate, String remedy) {
        return new Problem(Code.UNREACHABLE, "Redis at " + server + " " + predicate + ".", remedy);
    }

    private Problem tls(String predicate, String remedy) {
        return new Problem(Code.TLS, "Redis at " + server + " " + predicate + ".", remedy);
    }
}
