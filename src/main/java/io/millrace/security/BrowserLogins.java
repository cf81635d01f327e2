package io.millrace.security;

import io.millrace.security.AccountStore.Account;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * Keeps the logins of the UI, each of which a browser holds as a cookie. Every request looks its login up in the store,
 * so a logout counts on all replicas at once.
 */
@Component
final class BrowserLogins {
    static final UiCookie COOKIE = new UiCookie("millrace-login", Duration.ofHours(12));

    private final JdbcClient jdbc;
    private final AccountStore accounts;

    BrowserLogins(JdbcClient jdbc, AccountStore accounts) {
        this.jdbc = jdbc;
        this.accounts = accounts;
    }

    void begin(Account account, HttpServletRequest request, HttpServletResponse response) {
        begin(new Login(account.username(), account.tokenStamp(), null), request, response);
    }

    void beginForOidc(Caller user, HttpServletRequest request, HttpServletResponse response) {
        begin(new Login(user.username(), null, user.role().name()), request, response);
    }

    void end(HttpServletRequest request, HttpServletResponse response) {
        forget(request);
        COOKIE.clear(request, response);
    }

    Optional<Caller> callerOf(HttpServletRequest request) {
        return COOKIE.read(request)
                .flatMap(secret -> jdbc.sql("SELECT * FROM browser_logins WHERE hash = ? AND expires_at_ms > ?")
                        .params(RandomToken.hash(secret), Instant.now().toEpochMilli())
                        .query((row, index) -> new Login(
                                row.getString("username"), row.getString("token_stamp"), row.getString("oidc_role")))
                        .optional())
                .flatMap(this::caller);
    }

    private Optional<Caller> caller(Login login) {
        return login.tokenStamp() != null
                ? accounts.find(login.username(), login.tokenStamp()).map(Account::loggedIn)
                : Optional.ofNullable(login.oidcRole())
                        .map(role -> new Caller(login.username(), Role.valueOf(role), Caller.Proof.OIDC));
    }

    private void begin(Login login, HttpServletRequest request, HttpServletResponse response) {
        forget(request);
        String secret = RandomToken.ofBytes(32);
        jdbc.sql("""
                INSERT INTO browser_logins (hash, username, token_stamp, oidc_role, expires_at_ms)
                VALUES (?, ?, ?, ?, ?)""")
                .params(RandomToken.hash(secret), login.username())
                .param(login.tokenStamp())
                .param(login.oidcRole())
                .param(Instant.now().plus(COOKIE.lifetime()).toEpochMilli())
                .update();
        COOKIE.write(secret, request, response);
    }

    /** Deletes this browser's login, and all logins that have expired. */
    private void forget(HttpServletRequest request) {
        jdbc.sql("DELETE FROM browser_logins WHERE hash = ? OR expires_at_ms < ?")
                .params(
                        RandomToken.hash(COOKIE.read(request).orElse("")),
                        Instant.now().toEpochMilli())
                .update();
    }

    private record Login(
            String username,
            @Nullable String tokenStamp,
            @Nullable String oidcRole) {}
}
