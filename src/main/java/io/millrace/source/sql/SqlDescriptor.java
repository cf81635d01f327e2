package io.millrace.source.sql;

import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.TlsParameters;
import io.millrace.model.pipeline.TlsParameters.SslMode;
import io.millrace.source.SourceDescriptor;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * What the descriptors of SQL databases share: a login with a user name, and {@code sslmode} in the spellings of the
 * usual drivers. TLS is preferred by default, so the options must include {@link Setting#OPTIONAL_TLS} and {@link
 * Setting#VERIFY_HOST_NAME}.
 */
public abstract class SqlDescriptor extends SourceDescriptor {

    protected SqlDescriptor(String name, String tag, String title, int defaultPort, List<Setting<?>> options) {
        super(name, tag, title, defaultPort, options);
    }

    @Override
    public boolean needsUsername() {
        return true;
    }

    @Override
    public boolean allowsDriverInScheme() {
        return true;
    }

    @Override
    public SslMode defaultSslMode(Settings options) {
        return SslMode.PREFER;
    }

    @Override
    public boolean readParameter(String name, Parameter parameter, TlsParameters tls, Map<String, String> options) {
        switch (name) {
            case "sslmode", "ssl-mode", "ssl_mode" -> tls.mode(sslMode(parameter));
            // Besides true and false, asyncpg puts a mode here.
            case "ssl", "tls" ->
                tls.switchTo(SslMode.ofSwitch(parameter.value()).orElseGet(() -> sslMode(parameter)));
            case "sslrootcert", "ssl-ca", "ssl_ca", "serversslcert" -> tls.trustFile(parameter.value());
            case "sslidentity" -> tls.identityFile(parameter.value());
            case "sslpassword" -> tls.identityPassword(parameter.value());
            case "sslaccept" -> {
                boolean strict =
                        parameter.oneOf("strict", "accept_invalid_certs").equals("strict");
                tls.demand(strict ? SslMode.VERIFY_FULL : SslMode.REQUIRE);
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    private static SslMode sslMode(Parameter parameter) {
        return switch (parameter.value().toLowerCase(Locale.ROOT).replace('_', '-')) {
            case "disable", "disabled" -> SslMode.DISABLE;
            case "allow" -> SslMode.ALLOW;
            case "prefer", "preferred" -> SslMode.PREFER;
            case "require", "required", "trust", "no-verify" -> SslMode.REQUIRE;
            case "verify-ca" -> SslMode.VERIFY_CA;
            case "verify-full", "verify-identity" -> SslMode.VERIFY_FULL;
            default -> throw parameter.badValue("disable, allow, prefer, require, verify-ca or verify-full");
        };
    }
}
