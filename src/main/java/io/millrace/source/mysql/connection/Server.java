package io.millrace.source.mysql.connection;

import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Setting.OptionalTls;
import io.millrace.model.pipeline.Tls;
import io.millrace.model.problem.Problem;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Properties;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import java.util.function.Function;

/** Makes one source's connections, and keeps a few for its short queries. */
public final class Server implements AutoCloseable {
    static final int CONNECT_MILLIS = 10_000;
    public static final int LOCK_WAIT_SECONDS = 10;

    private static final int ANSWER_MILLIS = 120_000;
    private static final int IDLE_SESSIONS = 3;
    /** Whatever shapes a value's text. Strings come in their column's own encoding, as they do in the binlog. */
    private static final String SETTINGS = "SET time_zone = '+00:00', sql_mode = '', character_set_results = NULL,"
            + " autocommit = 1, sql_select_limit = 18446744073709551615, lock_wait_timeout = " + LOCK_WAIT_SECONDS + ","
            + " net_write_timeout = 120, wait_timeout = 28800";

    private final Credentials credentials;
    private final Failures failures;
    private final Consumer<Session> greeting;
    private final Wire.Bundle wires = new Wire.Bundle();
    private final BlockingQueue<Session> idle = new ArrayBlockingQueue<>(IDLE_SESSIONS);

    /** @param greeting run on each new session */
    public Server(String product, Credentials credentials, Consumer<Session> greeting) {
        this.credentials = credentials;
        this.greeting = greeting;
        failures = new Failures(product, credentials);
    }

    public Credentials credentials() {
        return credentials;
    }

    public Failures failures() {
        return failures;
    }

    /**
     * Runs a login on a new wire, which is closed if the login fails. Where TLS is optional and the server refuses the first
     * way, the other is tried.
     */
    public <T> T logIn(Function<Wire, T> login) {
        OptionalTls optional = credentials.tls().enabled()
                ? OptionalTls.NEVER
                : credentials.options().get(Setting.OPTIONAL_TLS);
        boolean tlsFirst = optional == OptionalTls.PREFER;
        try {
            return logIn(tlsFirst ? Tls.UNCHECKED : credentials.tls(), login);
        } catch (ServerException failure) {
            Problem.Code code = failure.problem().code();
            // An account that requires TLS is refused like a wrong password. A refusal over TLS is never repeated in
            // plain text.
            boolean otherWayMayWork = code == Problem.Code.TLS || (!tlsFirst && code == Problem.Code.AUTHENTICATION);
            if (optional == OptionalTls.NEVER || !otherWayMayWork) {
                throw failure;
            }
            try {
                return logIn(tlsFirst ? credentials.tls() : Tls.UNCHECKED, login);
            } catch (ServerException second) {
                throw second.problem().code() == Problem.Code.TLS ? failure : second;
            }
        }
    }

    private <T> T logIn(Tls tls, Function<Wire, T> login) {
        Wire wire = wires.add(credentials.withTls(tls));
        try {
            if (tls.enabled() && !credentials.tls().enabled()) {
                wire.dropTlsUnlessOffered();
            }
            return login.apply(wire);
        } catch (IOException failure) {
            wire.close();
            throw failures.of(failure);
        } catch (RuntimeException failure) {
            wire.close();
            throw failure;
        }
    }

    /** The caller closes it. */
    public Session connect() {
        return logIn(this::connect);
    }

    private Session connect(Wire wire) {
        try {
            Session session =
                    new Session(DriverHooks.connect(credentials.hosts().get(0), options(wire), wire), wire, failures);
            session.execute(SETTINGS);
            session.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
            greeting.accept(session);
            return session;
        } catch (SQLException failure) {
            throw failures.of(failure);
        }
    }

    /** The work may run twice, since a kept session may have died meanwhile. */
    public <T> T read(Function<Session, T> work) {
        Session kept = idle.poll();
        if (kept != null) {
            try {
                return run(kept, work);
            } catch (ServerException failure) {
                if (failure.problem().code() != Problem.Code.UNREACHABLE) {
                    throw failure;
                }
            }
        }
        return run(connect(), work);
    }

    /** After a failover, the kept ones may still lead to the old server. */
    public void dropIdleSessions() {
        for (Session session = idle.poll(); session != null; session = idle.poll()) {
            session.quit();
        }
    }

    @Override
    public void close() {
        try {
            dropIdleSessions();
        } finally {
            wires.close();
        }
    }

    private <T> T run(Session session, Function<Session, T> work) {
        boolean worked = false;
        try {
            T result = work.apply(session);
            worked = true;
            return result;
        } finally {
            if (!worked) {
                session.close();
            } else if (!idle.offer(session)) {
                session.quit();
            }
        }
    }

    private Properties options(Wire wire) {
        Properties options = new Properties();
        options.setProperty("database", credentials.database());
        options.setProperty("user", credentials.username());
        options.setProperty("password", credentials.password().reveal());
        // The wire checks the certificate.
        options.setProperty("sslMode", wire.usesTls() ? "trust" : "disable");
        // Without TLS, MySQL's default accounts cannot log in otherwise.
        options.setProperty("allowPublicKeyRetrieval", "true");
        // A server may neither read this machine's files nor send the password elsewhere.
        options.setProperty("allowLocalInfile", "false");
        options.setProperty("permitRedirect", "false");
        options.setProperty("restrictedAuth", "mysql_native_password,caching_sha2_password");
        options.setProperty("connectTimeout", Integer.toString(CONNECT_MILLIS));
        options.setProperty("socketTimeout", Integer.toString(ANSWER_MILLIS));
        return options;
    }
}
