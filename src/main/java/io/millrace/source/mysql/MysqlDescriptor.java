package io.millrace.source.mysql;

import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.TlsParameters;
import io.millrace.model.pipeline.TlsParameters.SslMode;
import io.millrace.source.mysql.flavor.Flavor;
import io.millrace.source.mysql.flavor.MariadbFlavor;
import io.millrace.source.mysql.flavor.MysqlFlavor;
import io.millrace.source.sql.SqlDescriptor;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.springframework.core.env.PropertyResolver;

/** Describes MySQL and MariaDB to the rest of Millrace. Each accepts the other's connection strings. */
public abstract class MysqlDescriptor extends SqlDescriptor {
    private final Tile tile;
    private final Supplier<Flavor> flavor;
    private final SslMode useSslMode;

    /**
     * @param useSslMode what {@code useSSL=true} means: MariaDB's driver checks the certificate, and MySQL's does
     *     not
     */
    private MysqlDescriptor(String name, String tag, Tile tile, Supplier<Flavor> flavor, SslMode useSslMode) {
        super(name, tag, tile.label(), 3306, List.of(Setting.OPTIONAL_TLS, Setting.VERIFY_HOST_NAME));
        this.tile = tile;
        this.flavor = flavor;
        this.useSslMode = useSslMode;
    }

    @Override
    public Connector connector(PropertyResolver properties) {
        return (pipelineId, credentials, memory) -> new MysqlSource(flavor.get(), credentials, memory);
    }

    @Override
    public Tile tile() {
        return tile;
    }

    @Override
    public List<String> schemes() {
        return List.of(name().toLowerCase(Locale.ROOT));
    }

    @Override
    public String sampleUrl() {
        return "mysql://user:password@host:3306/database";
    }

    @Override
    public Optional<Client> client() {
        // The client has the scheme's name. It asks for the password at a prompt, unless that is joined to -p.
        return Optional.of(new Client(
                schemes(),
                Map.of("-h", "host", "-P", "port", "-u", "user", "-D", "dbname", "-p", "password"),
                Set.of("password", "ssl-verify-server-cert"),
                variable -> variable.equals("MYSQL_PWD") ? "password" : variable));
    }

    @Override
    public boolean readParameter(String name, Parameter parameter, TlsParameters tls, Map<String, String> options) {
        switch (name) {
            case "usessl" -> tls.switchTo(ifOn(parameter, useSslMode));
            case "requiressl" -> tls.demand(ifOn(parameter, useSslMode));
            case "verifyservercertificate", "ssl_verify_cert" -> tls.demand(ifOn(parameter, SslMode.VERIFY_CA));
            case "ssl_verify_identity", "ssl-verify-server-cert" -> tls.demand(ifOn(parameter, SslMode.VERIFY_FULL));
            case "trustservercertificate" -> tls.acceptAnyCertificate(parameter.isOn());
            // This is Prisma's name for the certificates to trust.
            case "sslcert" -> tls.trustFile(parameter.value());
            case "allowpublickeyretrieval" -> parameter.oneOf("true");
            case "protocol" -> parameter.oneOf("tcp");
            default -> {
                return super.readParameter(name, parameter, tls, options);
            }
        }
        return true;
    }

    private static SslMode ifOn(Parameter parameter, SslMode mode) {
        return parameter.isOn() ? mode : SslMode.DISABLE;
    }

    static final class Mysql extends MysqlDescriptor {
        Mysql() {
            super(
                    "MYSQL",
                    "mysql-cdc",
                    new Tile(20, "MySQL", "8.0 and later", "database"),
                    MysqlFlavor::new,
                    SslMode.REQUIRE);
        }
    }

    static final class Mariadb extends MysqlDescriptor {
        Mariadb() {
            super(
                    "MARIADB",
                    "mariadb-cdc",
                    new Tile(30, "MariaDB", "10.11 and later", "database"),
                    MariadbFlavor::new,
                    SslMode.VERIFY_FULL);
        }
    }
}
