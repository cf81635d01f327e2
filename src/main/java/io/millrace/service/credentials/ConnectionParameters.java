package io.millrace.service.credentials;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Tls;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.service.credentials.ConnectionString.Parameter;
import io.millrace.service.credentials.CredentialsDraft.Host;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the parameters of a connection string mean, in the spellings of the usual drivers. A parameter is honoured, or is known
 * to only tune another client, or is refused by name. No refusal quotes a value.
 */
final class ConnectionParameters {
    private static final Pattern NAME = Pattern.compile("-?[A-Za-z][\\w.-]{0,40}");
    /** These tune a client's pool, time limits, statements or writes, for which Millrace has its own settings. */
    private static final Set<String> TUNING = Set.of("""
            application_name applicationname fallback_application_name appname client_name name
            connect_timeout connecttimeout connecttimeoutms logintimeout socket_timeout sockettimeout sockettimeoutms
            socket_connect_timeout timeout synctimeout serverselectiontimeoutms statement_timeout tcp_user_timeout
            keepalives keepalives_idle keepalives_interval keepalives_count tcpkeepalive socket_keepalive
            pgbouncer supa workaround uselibpqcompat connection_limit pool_timeout pool_mode pool pool_max_conns
            maxpoolsize minpoolsize maxidletimems max_connections statement_cache_size preparethreshold
            prepared_statement_cache_size cacheprepstmts useserverprepstmts rewritebatchedinserts rewritebatchedstatements
            schema currentschema search_path client_encoding charset characterencoding useunicode collation
            servertimezone connectiontimezone timezone parsetime loc zerodatetimebehavior uselegacydatetimecode
            autoreconnect allowmultiqueries target_session_attrs targetservertype sslnegotiation
            retrywrites retryreads w wtimeoutms journal readpreference readconcernlevel compressors apiversion
            uuidrepresentation abortconnect cluster family decode_responses health_check_interval retry_on_timeout
            """.strip().split("\\s+"));

    private final AgentKind kind;
    private final Map<String, String> options = new HashMap<>();
    private String hosts = "";
    private int port;
    private String database = "";
    private String username = "";
    private String password = "";
    /** What sslmode says. As in the drivers, it outranks the older switches. */
    private @Nullable Mode mode;
    /** The strictest that the older switches ask for. */
    private @Nullable Mode switched;
    /** The least that other parameters, such as sslaccept=strict, insist on whatever the mode is. */
    private Mode demanded = Mode.DISABLE;

    private boolean unchecked;
    private String trustPath = "";
    private String identityPath = "";
    private String identityPassword = "";

    /** The values of sslmode, from the weakest to the strictest. */
    private enum Mode {
        DISABLE,
        ALLOW,
        PREFER,
        REQUIRE,
        VERIFY_CA,
        VERIFY_FULL
    }

    ConnectionParameters(AgentKind kind, List<Parameter> parameters) {
        this.kind = kind;
        boolean afterPassword = false;
        for (Parameter parameter : parameters) {
            String name = parameter.name().toLowerCase(Locale.ROOT);
            if (!readCommon(name, parameter) && !readSpecific(name, parameter) && !TUNING.contains(name)) {
                throw unknown(parameter, afterPassword);
            }
            afterPassword = name.endsWith("password") && !parameter.value().isEmpty();
        }
    }

    /** The draft's own fields fill in what the parameters leave out. */
    CredentialsDraft fill(CredentialsDraft draft) {
        Map<String, String> all = new HashMap<>(draft.options());
        // As for every driver, MongoDB's user is looked for in the string's database. Atlas's DNS names admin.
        if (kind == AgentKind.MONGODB && !database.isEmpty() && !usesSrv()) {
            all.putIfAbsent(Setting.AUTH_SOURCE.name(), database);
        }
        all.putAll(options);
        Tls tls = tls(draft.tls(), all);
        int usualPort = port > 0 || draft.hosts().isEmpty()
                ? port
                : draft.hosts().get(0).port();
        if (hosts.isEmpty()) {
            throw Refusal.invalid("'connectionString' names no host.", "Give one; Millrace connects over TCP only.");
        }
        return new CredentialsDraft(
                draft.connectionName(),
                Secret.NONE,
                Arrays.stream(hosts.split(",", -1))
                        .map(host -> new Host(host, usualPort))
                        .toList(),
                or(database, draft.database()),
                or(username, draft.username()),
                password.isEmpty() ? draft.password() : new Secret(password),
                tls,
                all);
    }

    /** Adds to the options what a {@link Tls} does not say. */
    private Tls tls(Tls given, Map<String, String> all) {
        Tls.Material trust = trustPath.isEmpty() || trustPath.equals("system")
                ? given.trust()
                : new Tls.Material(trustPath, Secret.NONE, Secret.NONE);
        Tls.Material identity = identityPath.isEmpty()
                ? given.identity()
                : new Tls.Material(identityPath, Secret.NONE, new Secret(identityPassword));
        Mode chosen = stricter(mode != null ? mode : Objects.requireNonNullElse(switched, usualMode()), demanded);
        boolean checks = trust != null || !trustPath.isEmpty();
        if (chosen == Mode.ALLOW || chosen == Mode.PREFER) {
            // Whoever names a certificate or demands channel binding does not mean to fall back to plain text.
            if (given.enabled() || checks) {
                chosen = Mode.VERIFY_FULL;
            } else if (identity != null || "require".equalsIgnoreCase(all.get(Setting.CHANNEL_BINDING.name()))) {
                chosen = Mode.REQUIRE;
            } else {
                all.putIfAbsent(Setting.OPTIONAL_TLS.name(), chosen.name());
            }
        }
        // Any public authority would vouch for some name, so only the user's own can stand in for that check.
        if (chosen == Mode.VERIFY_CA && trust != null) {
            all.put(Setting.VERIFY_HOST_NAME.name(), "false");
        }
        return new Tls(
                given.enabled() || chosen.compareTo(Mode.REQUIRE) >= 0,
                given.trustAnyCertificate()
                        // As for libpq, 'require' checks the server only where a root certificate is named.
                        || (chosen == Mode.REQUIRE && !checks)
                        || (unchecked && mode != Mode.VERIFY_CA && mode != Mode.VERIFY_FULL),
                trust,
                identity);
    }

    /** What the database's own client does when it is told nothing. */
    private Mode usualMode() {
        return switch (kind) {
            case POSTGRESQL, MYSQL, MARIADB -> Mode.PREFER;
            case MONGODB, REDIS, REDIS_STREAMS -> usesSrv() ? Mode.VERIFY_FULL : Mode.DISABLE;
        };
    }

    private boolean usesSrv() {
        return "true".equals(options.get(Setting.SRV.name()));
    }

    private boolean readCommon(String name, Parameter parameter) {
        String value = parameter.value();
        switch (name) {
            case "host" -> hosts = value;
            case "port" -> port = Integer.parseInt(matching(parameter, "[0-9]{1,5}", "a number up to 65535"));
            case "dbname", "database", "db" -> database = value;
            case "user", "username" -> username = value;
            case "password", "pass" -> password = or(value, password);
            case "ssl", "tls" -> switchTo(sslSwitch(parameter));
            default -> {
                return false;
            }
        }
        return true;
    }

    private boolean readSpecific(String name, Parameter parameter) {
        return switch (kind) {
            case POSTGRESQL -> readSql(name, parameter) || readPostgres(name, parameter);
            case MYSQL, MARIADB -> readSql(name, parameter) || readMysql(name, parameter);
            case MONGODB -> readMongo(name, parameter);
            case REDIS, REDIS_STREAMS -> readRedis(name, parameter);
        };
    }

    private boolean readSql(String name, Parameter parameter) {
        switch (name) {
            case "sslmode", "ssl-mode", "ssl_mode" -> mode = mode(parameter);
            case "sslrootcert", "ssl-ca", "ssl_ca", "serversslcert" -> trustPath = parameter.value();
            case "sslidentity" -> identityPath = parameter.value();
            case "sslpassword" -> identityPassword = parameter.value();
            case "sslaccept" ->
                demand(
                        oneOf(parameter, "strict", "accept_invalid_certs").equals("strict")
                                ? Mode.VERIFY_FULL
                                : Mode.REQUIRE);
            default -> {
                return false;
            }
        }
        return true;
    }

    private boolean readPostgres(String name, Parameter parameter) {
        switch (name) {
            case "channel_binding", "channelbinding" ->
                options.put(Setting.CHANNEL_BINDING.name(), oneOf(parameter, "disable", "prefer", "require"));
            case "gssencmode" -> oneOf(parameter, "disable", "prefer");
            case "sslfactory" -> {
                String none = "org.postgresql.ssl.NonValidatingFactory";
                unchecked = oneOf(parameter, none, "org.postgresql.ssl.DefaultJavaSSLFactory")
                        .equals(none);
            }
            // Neon's endpoint also travels as the TLS server name, and Millrace qualifies every name with its schema.
            case "options" ->
                matching(
                        parameter,
                        "(endpoint=|project=|-c ?search_path=)\\S+",
                        "only endpoint=... or -c search_path=...");
            default -> {
                return false;
            }
        }
        return true;
    }

    private boolean readMysql(String name, Parameter parameter) {
        // MariaDB's driver checks the certificate once TLS is on, and MySQL's does not.
        Mode on = kind == AgentKind.MARIADB ? Mode.VERIFY_FULL : Mode.REQUIRE;
        switch (name) {
            case "usessl" -> switchTo(isOn(parameter) ? on : Mode.DISABLE);
            case "requiressl" -> demand(isOn(parameter) ? on : Mode.DISABLE);
            case "verifyservercertificate", "ssl_verify_cert" ->
                demand(isOn(parameter) ? Mode.VERIFY_CA : Mode.DISABLE);
            case "ssl_verify_identity", "ssl-verify-server-cert" ->
                demand(isOn(parameter) ? Mode.VERIFY_FULL : Mode.DISABLE);
            case "trustservercertificate" -> unchecked = isOn(parameter);
            // This is Prisma's name for the certificates to trust.
            case "sslcert" -> trustPath = parameter.value();
            case "allowpublickeyretrieval" -> oneOf(parameter, "true");
            case "protocol" -> oneOf(parameter, "tcp");
            default -> {
                return false;
            }
        }
        return true;
    }

    private boolean readMongo(String name, Parameter parameter) {
        switch (name) {
            case "srv" -> options.put(Setting.SRV.name(), String.valueOf(isOn(parameter)));
            case "authsource", "authenticationdatabase" -> options.put(Setting.AUTH_SOURCE.name(), parameter.value());
            case "replicaset" -> options.put(Setting.REPLICA_SET.name(), parameter.value());
            case "authmechanism" -> {
                String mechanism = oneOf(parameter, "DEFAULT", "SCRAM-SHA-1", "SCRAM-SHA-256");
                options.put(Setting.AUTH_MECHANISM.name(), mechanism.replace('-', '_'));
            }
            // One host without the set's name is always used as it is.
            case "directconnection" -> isOn(parameter);
            case "tlscafile" -> trustPath = parameter.value();
            case "tlscertificatekeyfile" -> identityPath = parameter.value();
            case "tlscertificatekeyfilepassword" -> identityPassword = parameter.value();
            case "tlsinsecure", "tlsallowinvalidcertificates" -> unchecked |= isOn(parameter);
            case "tlsallowinvalidhostnames" ->
                options.put(Setting.VERIFY_HOST_NAME.name(), String.valueOf(!isOn(parameter)));
            default -> {
                return false;
            }
        }
        return true;
    }

    private boolean readRedis(String name, Parameter parameter) {
        switch (name) {
            case "cacert", "ssl_ca_certs" -> trustPath = parameter.value();
            case "insecure" -> unchecked = isOn(parameter);
            case "ssl_cert_reqs" -> {
                unchecked = oneOf(parameter, "required", "none", "CERT_REQUIRED", "CERT_NONE")
                        .matches("none|CERT_NONE");
                demand(Mode.VERIFY_FULL);
            }
            case "protocol" -> oneOf(parameter, "2", "3");
            default -> {
                return false;
            }
        }
        return true;
    }

    private void switchTo(Mode asked) {
        switched = stricter(switched, asked);
    }

    private void demand(Mode asked) {
        demanded = stricter(demanded, asked);
    }

    private static Mode stricter(@Nullable Mode one, Mode other) {
        return one == null || other.compareTo(one) > 0 ? other : one;
    }

    /** Besides true and false, asyncpg puts a mode here, and Node's drivers an object. */
    private Mode sslSwitch(Parameter parameter) {
        return switch (parameter.value().toLowerCase(Locale.ROOT).replaceAll("[\\s\"]", "")) {
            case "", "true", "1", "{rejectunauthorized:true}" -> Mode.VERIFY_FULL;
            case "skip-verify", "{rejectunauthorized:false}" -> Mode.REQUIRE;
            case "false", "0" -> Mode.DISABLE;
            default -> {
                if (!kind.isSource() || kind == AgentKind.MONGODB) {
                    throw badValue(parameter, "true or false");
                }
                yield mode(parameter);
            }
        };
    }

    private static Mode mode(Parameter parameter) {
        return switch (parameter.value().toLowerCase(Locale.ROOT).replace('_', '-')) {
            case "disable", "disabled" -> Mode.DISABLE;
            case "allow" -> Mode.ALLOW;
            case "prefer", "preferred" -> Mode.PREFER;
            case "require", "required", "trust", "no-verify" -> Mode.REQUIRE;
            case "verify-ca" -> Mode.VERIFY_CA;
            case "verify-full", "verify-identity" -> Mode.VERIFY_FULL;
            default -> throw badValue(parameter, "disable, allow, prefer, require, verify-ca or verify-full");
        };
    }

    private static boolean isOn(Parameter parameter) {
        return parameter.value().isEmpty()
                || oneOf(parameter, "true", "false", "1", "0").matches("true|1");
    }

    private static String oneOf(Parameter parameter, String... values) {
        return Arrays.stream(values)
                .filter(parameter.value()::equalsIgnoreCase)
                .findFirst()
                .orElseThrow(() -> badValue(parameter, String.join(" or ", values)));
    }

    private static String matching(Parameter parameter, String pattern, String expectation) {
        if (!parameter.value().matches(pattern)) {
            throw badValue(parameter, expectation);
        }
        return parameter.value();
    }

    private static ProblemException badValue(Parameter parameter, String expectation) {
        return Refusal.invalid(
                "The parameter '" + parameter.name()
                        + "' of 'connectionString' has a value that Millrace cannot honour.",
                "Give " + expectation + ", or leave it out.");
    }

    private static ProblemException unknown(Parameter parameter, boolean afterPassword) {
        String name = parameter.name();
        if (name.matches("(?i)(ssl[_-]?)?(cert|key)(file)?")) {
            return Refusal.invalid(
                    "Millrace does not take the parameter '" + name + "' of 'connectionString'.",
                    "Put the client's certificate and key in one PEM file, and give that as 'keyStorePath'. Give"
                            + " certificates to trust as 'certificatePath'.");
        }
        // What stands after a password may be the rest of it.
        if (afterPassword || !NAME.matcher(name).matches()) {
            return Refusal.invalid(
                    "'connectionString' has a parameter that Millrace does not know"
                            + (afterPassword ? ", directly after the password." : ", whose name is not a word."),
                    "Remove it. If it is a part of the password, give the password in 'password' instead.");
        }
        return Refusal.invalid(
                "Millrace does not know the parameter '" + name + "' of 'connectionString'.",
                "Correct its name, or remove it if the connection does not depend on it.");
    }

    private static String or(String first, String second) {
        return first.isEmpty() ? second : first;
    }
}
