package io.millrace.security;

import io.millrace.model.problem.RowData;
import java.util.Optional;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;

/**
 * Who sent a request. A handler gets it as a parameter marked {@code @AuthenticationPrincipal}.
 *
 * @param username for a user of the OIDC provider it begins with {@code oidc:}, as no local account's can
 * @param tokenName empty unless the proof is a personal API token
 */
public record Caller(String username, Role role, Proof proof, String tokenName) {
    Caller(String username, Role role, Proof proof) {
        this(username, role, proof, "");
    }

    /** Of the request that this thread serves. Empty for a stranger. */
    public static Optional<Caller> current() {
        Authentication login = SecurityContextHolder.getContext().getAuthentication();
        return login != null && login.getPrincipal() instanceof Caller caller ? Optional.of(caller) : Optional.empty();
    }

    /** Of the request that this thread serves, and so false on any other thread. */
    public static boolean mayReadRows() {
        return current().filter(caller -> caller.may(Permission.READ_ROWS)).isPresent();
    }

    /** A message as the current caller may read it. The API's JSON and the templates pass all texts through this. */
    public static String readable(String message) {
        if (!RowData.isIn(message)) {
            return message;
        }
        return mayReadRows() ? RowData.show(message) : RowData.hide(message);
    }

    public boolean may(Permission permission) {
        return role.grants(permission) && proof.allows(permission);
    }

    /** How callers showed who they are, which may narrow what their role grants. */
    public enum Proof {
        PASSWORD,
        OIDC,
        WRITE_TOKEN,
        READ_TOKEN,
        METRICS_TOKEN;

        boolean allows(Permission permission) {
            return switch (permission) {
                case NONE, SCRAPE -> true;
                case VIEW, READ_ROWS -> this != METRICS_TOKEN;
                case MANAGE, ADMINISTER -> this != METRICS_TOKEN && this != READ_TOKEN;
                case OWN_ACCOUNT -> this == PASSWORD;
            };
        }
    }
}
