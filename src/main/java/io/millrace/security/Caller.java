package io.millrace.security;

import io.millrace.model.problem.RowData;
import java.util.Optional;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;

/**
 * The authenticated sender of a request. A handler gets it as a parameter marked {@code @AuthenticationPrincipal}.
 *
 * @param username for a user of the OIDC provider it begins with {@code oidc:}, as no local account's can
 * @param tokenName empty unless the proof is a personal API token
 */
public record Caller(String username, Role role, Proof proof, String tokenName) {
    Caller(String username, Role role, Proof proof) {
        this(username, role, proof, "");
    }

    /** Returns the caller of the request that this thread serves, or empty if that is anonymous. */
    public static Optional<Caller> current() {
        Authentication login = SecurityContextHolder.getContext().getAuthentication();
        return login != null && login.getPrincipal() instanceof Caller caller ? Optional.of(caller) : Optional.empty();
    }

    /** Whether the current caller may read rows. It is false on a thread that serves no request. */
    public static boolean mayReadRows() {
        return current().filter(caller -> caller.may(Permission.READ_ROWS)).isPresent();
    }

    /**
     * Shows or hides a message's row data for the current caller. The API's JSON and the templates pass every text
     * through this.
     */
    public static String readable(String message) {
        if (!RowData.isIn(message)) {
            return message;
        }
        return mayReadRows() ? RowData.show(message) : RowData.hide(message);
    }

    public boolean may(Permission permission) {
        return role.grants(permission) && proof.allows(permission);
    }

    /** How a caller authenticated, which may narrow what the role grants. */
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
