package io.millrace.model.pipeline;

import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Collects what the parameters of a connection string say about TLS, and settles it as the drivers do. */
public final class TlsParameters {
    private @Nullable SslMode mode;
    private @Nullable SslMode switched;
    private SslMode demanded = SslMode.DISABLE;
    private boolean unchecked;
    private String trustPath = "";
    private String identityPath = "";
    private String identityPassword = "";

    /** The values of {@code sslmode}, from the weakest to the strictest. */
    public enum SslMode {
        DISABLE,
        ALLOW,
        PREFER,
        REQUIRE,
        VERIFY_CA,
        VERIFY_FULL;

        /** Reads the value of an {@code ssl} or {@code tls} switch. Node's drivers put an object there. */
        public static Optional<SslMode> ofSwitch(String value) {
            return switch (value.toLowerCase(Locale.ROOT).replaceAll("[\\s\"]", "")) {
                case "", "true", "1", "{rejectunauthorized:true}" -> Optional.of(VERIFY_FULL);
                case "skip-verify", "{rejectunauthorized:false}" -> Optional.of(REQUIRE);
                case "false", "0" -> Optional.of(DISABLE);
                default -> Optional.empty();
            };
        }
    }

    /** Sets what {@code sslmode} says, which outranks the older switches. */
    public void mode(SslMode asked) {
        mode = asked;
    }

    /** Notes one of the older switches, such as {@code useSSL}. The strictest of them counts. */
    public void switchTo(SslMode asked) {
        switched = stricter(switched, asked);
    }

    /** Sets a minimum that holds whatever the mode is, as {@code sslaccept=strict} does. */
    public void demand(SslMode minimum) {
        demanded = stricter(demanded, minimum);
    }

    /** Turns the check of the server's certificate off, unless {@code sslmode} asks for it. */
    public void acceptAnyCertificate(boolean accept) {
        unchecked = accept;
    }

    public void trustFile(String path) {
        trustPath = path;
    }

    public void identityFile(String path) {
        identityPath = path;
    }

    public void identityPassword(String password) {
        identityPassword = password;
    }

    /**
     * Combines the parameters with the TLS fields that the user gave beside the string.
     *
     * @param options receives the settings for what a {@link Tls} cannot express
     * @param required whether the other options rule out a connection without TLS
     */
    public Tls resolve(Tls given, SslMode defaultMode, boolean required, Map<String, String> options) {
        Tls.Material trust = trustPath.isEmpty() || trustPath.equals("system")
                ? given.trust()
                : new Tls.Material(trustPath, Secret.NONE, Secret.NONE);
        Tls.Material identity = identityPath.isEmpty()
                ? given.identity()
                : new Tls.Material(identityPath, Secret.NONE, new Secret(identityPassword));
        SslMode chosen = stricter(mode != null ? mode : Objects.requireNonNullElse(switched, defaultMode), demanded);
        boolean namesAuthority = trust != null || !trustPath.isEmpty();
        if (chosen == SslMode.ALLOW || chosen == SslMode.PREFER) {
            // A user who names a certificate does not mean to fall back to plain text.
            if (given.enabled() || namesAuthority) {
                chosen = SslMode.VERIFY_FULL;
            } else if (identity != null || required) {
                chosen = SslMode.REQUIRE;
            } else {
                options.putIfAbsent(Setting.OPTIONAL_TLS.name(), chosen.name());
            }
        }
        // Anyone can get a certificate from a public authority, so the host name is skipped only with the user's own.
        if (chosen == SslMode.VERIFY_CA && trust != null) {
            options.put(Setting.VERIFY_HOST_NAME.name(), "false");
        }
        return new Tls(
                given.enabled() || chosen.compareTo(SslMode.REQUIRE) >= 0,
                given.trustAnyCertificate()
                        // As for libpq, 'require' checks the server only where a root certificate is named.
                        || (chosen == SslMode.REQUIRE && !namesAuthority)
                        || (unchecked && mode != SslMode.VERIFY_CA && mode != SslMode.VERIFY_FULL),
                trust,
                identity);
    }

    private static SslMode stricter(@Nullable SslMode one, SslMode other) {
        return one == null || other.compareTo(one) > 0 ? other : one;
    }
}
