package io.millrace.source.mysql.connection;

import static io.millrace.model.problem.Problem.Code.AUTHENTICATION;
import static io.millrace.model.problem.Problem.Code.NOT_FOUND;
import static io.millrace.model.problem.Problem.Code.PERMISSION;
import static io.millrace.model.problem.Problem.Code.SOURCE_BUSY;
import static io.millrace.model.problem.Problem.Code.SOURCE_ERROR;
import static io.millrace.model.problem.Problem.Code.SOURCE_TABLE;
import static io.millrace.model.problem.Problem.Code.TLS;
import static io.millrace.model.problem.Problem.Code.UNKNOWN_HOST;
import static io.millrace.model.problem.Problem.Code.UNREACHABLE;

import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.RowData;
import io.millrace.util.Causes;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.Objects;
import javax.net.ssl.SSLException;

/** Puts the failures of both clients, the driver and the binlog's, into words. */
public record MysqlErrors(String product, Credentials credentials) {

    public MysqlException of(Exception failure) {
        int number = 0;
        if (failure instanceof SQLException sql) {
            number = sql.getErrorCode();
        } else if (failure instanceof com.github.shyiko.mysql.binlog.network.ServerException server) {
            number = server.getErrorCode();
        }
        String text =
                Objects.toString(failure.getMessage(), "the connection ended").replaceFirst("^\\(conn=-?\\d+\\) ", "");
        return new MysqlException(number > 0 ? refusal(number, text) : withoutAnswer(failure, text), number, failure);
    }

    private Problem refusal(int number, String text) {
        String said = said(number, text);
        String account = MysqlQuoting.account(credentials.username());
        return switch (number) {
            case 1045, 1698, 1130, 1862, 3118, 4151 ->
                new Problem(
                        AUTHENTICATION,
                        said,
                        "Check the username and the password, the hosts that the account may come from, and whether it"
                                + " requires TLS or a client certificate.");
            case 3159 -> new Problem(TLS, said, "It takes logins over TLS only. Set enableTls to true.");
            case 1049 -> new Problem(NOT_FOUND, said, "Check databaseName.");
            case 1044, 1142, 1143 ->
                new Problem(
                        PERMISSION,
                        said,
                        "Check the database's name, and run: GRANT SELECT, LOCK TABLES ON <database>.* TO " + account
                                + ";");
            case 1227 ->
                new Problem(
                        PERMISSION,
                        said,
                        "Run: GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + account + ";");
            case 1054, 1146, 1412 ->
                new Problem(SOURCE_TABLE, said, "The table was changed or dropped meanwhile. Millrace tries again.");
            case 1040, 1203, 1226 -> new Problem(SOURCE_BUSY, said, "Raise the limit on connections, or free some.");
            case MysqlException.LOCK_WAIT_TIMEOUT ->
                new Problem(SOURCE_BUSY, said, "Another session holds a lock on the table. Millrace tries again.");
            case 1053, 1927 -> new Problem(UNREACHABLE, said, "Millrace connects again.");
            default ->
                new Problem(
                        SOURCE_ERROR,
                        said(number, RowData.mark(text)),
                        "See the server's error log. Millrace tries again.");
        };
    }

    private String said(int number, String text) {
        return server() + " answered: " + text + " (error " + number + ").";
    }

    private Problem withoutAnswer(Exception failure, String text) {
        if (Causes.include(failure, UnknownHostException.class)) {
            return new Problem(
                    UNKNOWN_HOST, "The host " + address().host() + " is unknown.", "Check the host's name, and DNS.");
        }
        if (Causes.include(failure, ConnectException.class)) {
            return new Problem(
                    UNREACHABLE,
                    "The connection to " + address() + " was refused.",
                    "Check the port, that " + product + " is running, and its bind_address.");
        }
        if (Causes.include(failure, CertificateException.class)) {
            return new Problem(
                    TLS,
                    "The certificate of " + server() + " is not trusted, or is not for that host name.",
                    "Give its CA's certificate as certificatePath or as an upload, and connect by a name that it holds.");
        }
        // The driver has no code for a server without TLS.
        if (Causes.include(failure, SSLException.class) || text.contains("ssl not enabled")) {
            return new Problem(
                    TLS,
                    "The TLS handshake with " + server() + " failed: " + text,
                    "Check the server's ssl_cert and ssl_key, or set enableTls to false.");
        }
        return new Problem(
                UNREACHABLE,
                server() + " did not answer: " + RowData.mark(text),
                "Check the host, the port and any firewall between. Millrace tries again.");
    }

    private String server() {
        return product + " at " + address();
    }

    private Address address() {
        return credentials.hosts().get(0);
    }
}
