package io.millrace.source.postgres.connection;

import static io.millrace.model.problem.Fix.set;
import static io.millrace.model.problem.Fix.setting;
import static io.millrace.model.problem.Problem.Code.AUTHENTICATION;
import static io.millrace.model.problem.Problem.Code.NOT_FOUND;
import static io.millrace.model.problem.Problem.Code.PERMISSION;
import static io.millrace.model.problem.Problem.Code.TLS;
import static io.millrace.model.problem.Problem.Code.UNKNOWN_HOST;
import static io.millrace.model.problem.Problem.Code.UNREACHABLE;

import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.util.Causes;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import javax.net.ssl.SSLException;

/**
 * Translates a failed login into its cause and fix.
 *
 * @param tlsBegun whether the server had agreed to TLS
 */
record LoginFailure(SQLException failure, Credentials credentials, Address address, boolean tlsBegun) {
    private static final String CHECK_PASSWORD = "Check the username and the password.";

    /** @param admitsWithTls is called only if the server refused a connection without TLS */
    Problem problem(BooleanSupplier admitsWithTls) {
        return PostgresErrors.serverError(failure) == null ? withoutServerError() : refusal(admitsWithTls);
    }

    private Problem withoutServerError() {
        String server = "PostgreSQL at " + address;
        if (causedBy(UnknownHostException.class)) {
            return new Problem(
                    UNKNOWN_HOST, "The host " + address.host() + " is unknown.", "Check the host's name, and DNS.");
        }
        if (causedBy(ConnectException.class)) {
            return new Problem(
                    UNREACHABLE,
                    "The connection to " + address + " was refused.",
                    "Check the port, that PostgreSQL is running, and its listen_addresses.");
        }
        if (causedBy(CertificateException.class)) {
            return new Problem(
                    TLS,
                    "The certificate of " + server + " is not trusted.",
                    Fix.of(
                            "Give its CA's certificate as {} or as an upload, and check that it has not expired.",
                            setting("certificatePath")));
        }
        if (causedBy(SSLException.class)) {
            return new Problem(
                    TLS,
                    "The TLS handshake with " + server + " failed: " + PostgresErrors.text(failure),
                    "Check the server's TLS settings, and the client certificate if it asks for one.");
        }
        if (PostgresErrors.state(failure).equals(SqlState.CONNECTION_REJECTED)) {
            if (tlsBegun
                    && PostgresErrors.text(failure).toLowerCase(Locale.ROOT).contains("channel binding")) {
                return new Problem(
                        AUTHENTICATION,
                        server + " did not bind the login to its certificate: " + PostgresErrors.text(failure),
                        "Channel binding needs scram-sha-256 in pg_hba.conf, and nothing in between that ends TLS.");
            }
            return credentials.tls().enabled() && !tlsBegun
                    ? new Problem(
                            TLS,
                            server + " does not offer TLS.",
                            Fix.of("Set ssl = on there, or {}.", set("enableTls", false)))
                    : new Problem(
                            AUTHENTICATION, server + " wants a login: " + PostgresErrors.text(failure), CHECK_PASSWORD);
        }
        if (tlsBegun && !causedBy(IOException.class)) {
            return new Problem(
                    TLS,
                    "The certificate of " + server + " is not for the host name " + address.host() + ".",
                    "Connect by a name that the certificate holds, or issue one for this name.");
        }
        return new Problem(
                UNREACHABLE,
                "No PostgreSQL answered at " + address + ": " + PostgresErrors.text(failure),
                "Check the host, the port and any firewall between.");
    }

    private Problem refusal(BooleanSupplier admitsWithTls) {
        String message = "PostgreSQL at " + address + " refused the connection: " + PostgresErrors.text(failure);
        String role = PostgresQuoting.identifier(credentials.username());
        Problem needsTls =
                new Problem(TLS, message, Fix.of("It takes this login over TLS only. {}.", set("enableTls", true)));
        Problem noDatabase = new Problem(NOT_FOUND, message, Fix.of("Check {}.", setting("databaseName")));
        return switch (PostgresErrors.state(failure)) {
            case SqlState.WRONG_PASSWORD -> new Problem(AUTHENTICATION, message, CHECK_PASSWORD);
            case SqlState.NO_SUCH_DATABASE -> noDatabase;
            case SqlState.NOT_AUTHORIZED -> {
                if (PostgresErrors.routine(failure).equals("InitializeSessionUserId")) {
                    yield new Problem(
                            AUTHENTICATION,
                            message,
                            Fix.run("Check the username, or run:", "ALTER ROLE " + role + " LOGIN;"));
                }
                boolean neverTls = !credentials.tls().enabled()
                        && credentials.options().get(Setting.OPTIONAL_TLS) == Setting.OptionalTls.NEVER;
                yield neverTls && admitsWithTls.getAsBoolean()
                        ? needsTls
                        : new Problem(
                                AUTHENTICATION,
                                message,
                                "Allow this role, database and address in pg_hba.conf, or give the client certificate"
                                        + " that it asks for.");
            }
            case SqlState.NO_PRIVILEGE ->
                new Problem(
                        PERMISSION,
                        message,
                        "The role " + role + " needs CONNECT on the database, and REPLICATION to follow changes.");
            // PgBouncer uses this code for every refusal. It does not translate its messages, so they can be matched.
            case SqlState.PROTOCOL_VIOLATION -> {
                if (message.contains("SSL required")) {
                    yield needsTls;
                }
                if (message.contains("no such database")) {
                    yield noDatabase;
                }
                yield message.contains("authentication failed")
                        ? new Problem(AUTHENTICATION, message, CHECK_PASSWORD)
                        : new Problem(
                                UNREACHABLE,
                                message,
                                Fix.of(
                                        "If this is a pooler, check it, and set {} and {} to the server itself.",
                                        setting("replicationHost"),
                                        setting("replicationPort")));
            }
            default -> new PostgresErrors(address, credentials.username()).problem(failure);
        };
    }

    private boolean causedBy(Class<? extends Throwable> type) {
        return Causes.include(failure.getCause(), type);
    }
}
