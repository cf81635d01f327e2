package io.millrace.security;

import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AccountStore.Account;
import io.millrace.security.Caller.Proof;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.security.authentication.CredentialsExpiredException;
import org.springframework.stereotype.Service;

/** Issues, checks and revokes personal API tokens. A token acts with the role that its owner has when it is used. */
@Service
public final class ApiTokens {
    public static final int USUAL_DAYS = 90;

    static final String PREFIX = "gsp_";

    private static final int MOST_DAYS = 366;
    private static final int MOST_FOR_A_USER = 100;
    private static final int LONGEST_NAME = 100;
    /** The last use is stored no more often than this, or every request would write to the store. */
    private static final Duration USE_PRECISION = Duration.ofMinutes(1);

    private static final String SELECT_VALID = """
            SELECT t.*, u.role FROM api_tokens t JOIN users u ON u.username = t.username AND u.token_stamp = t.token_stamp
            """;

    private final JdbcClient jdbc;
    private final AccountStore accounts;

    ApiTokens(JdbcClient jdbc, AccountStore accounts) {
        this.jdbc = jdbc;
        this.accounts = accounts;
    }

    public Issued create(Caller owner, String name, Scope scope, Instant expiresAt) {
        Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        ApiToken token = new ApiToken(
                RandomToken.ofBytes(6),
                owner.username(),
                name.strip(),
                scope,
                now,
                expiresAt.truncatedTo(ChronoUnit.MILLIS),
                null);
        check(owner, token);
        AuditNote.about("name: " + token.name());
        AuditNote.about("scope: " + scope);
        Account account =
                accounts.find(owner.username()).orElseThrow(() -> new CredentialsExpiredException("Account removed"));
        String secret = PREFIX + RandomToken.ofBytes(24);
        jdbc.sql("DELETE FROM api_tokens WHERE username = ? AND token_stamp <> ?")
                .params(account.username(), account.tokenStamp())
                .update();
        jdbc.sql("""
                INSERT INTO api_tokens (id, hash, username, token_stamp, name, scope, created_at_ms, expires_at_ms)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?)""")
                .params(token.id(), RandomToken.hash(secret), account.username(), account.tokenStamp())
                .params(token.name(), scope.name(), now.toEpochMilli(), expiresAt.toEpochMilli())
                .update();
        return new Issued(token, new Secret(secret));
    }

    /** Lists a user's tokens, newest first and including those that have expired. */
    public List<ApiToken> of(String username) {
        return jdbc.sql(SELECT_VALID + "WHERE t.username = ? ORDER BY created_at_ms DESC")
                .param(username)
                .query((row, index) -> read(row))
                .list();
    }

    public ApiToken revoke(String username, String id) {
        ApiToken token = of(username).stream()
                .filter(candidate -> candidate.id().equals(id))
                .findAny()
                .orElseThrow(() -> Refusal.notFound(
                        Refusal.quote(username) + " has no API token " + Refusal.quote(id) + ".",
                        "It may be revoked already. Take the id from the list of tokens."));
        AuditNote.about("name: " + token.name());
        jdbc.sql("DELETE FROM api_tokens WHERE id = ?").param(id).update();
        return token;
    }

    Optional<Caller> callerOf(String secret) {
        Instant now = Instant.now();
        Optional<TokenWithRole> stored = jdbc.sql(SELECT_VALID + "WHERE hash = ? AND expires_at_ms > ?")
                .params(RandomToken.hash(secret), now.toEpochMilli())
                .query((row, index) -> new TokenWithRole(read(row), Role.valueOf(row.getString("role"))))
                .optional();
        stored.ifPresent(found -> recordUse(found.token(), now));
        return stored.map(TokenWithRole::caller);
    }

    private void recordUse(ApiToken token, Instant now) {
        if (token.lastUsedAt() == null || token.lastUsedAt().plus(USE_PRECISION).isBefore(now)) {
            jdbc.sql("UPDATE api_tokens SET used_at_ms = ? WHERE id = ?")
                    .params(now.toEpochMilli(), token.id())
                    .update();
        }
    }

    private void check(Caller owner, ApiToken token) {
        String name = token.name();
        if (name.isEmpty() || name.length() > LONGEST_NAME || name.chars().anyMatch(Character::isISOControl)) {
            throw Refusal.invalid(
                    "The token's 'name' is missing, or is not one line of up to " + LONGEST_NAME + " characters.",
                    "Name it after what will use it.");
        }
        if (token.isExpired() || token.expiresAt().isAfter(token.createdAt().plus(Duration.ofDays(MOST_DAYS)))) {
            throw Refusal.invalid(
                    "A token cannot expire at " + token.expiresAt() + ".",
                    "Choose a time in the next " + MOST_DAYS + " days.");
        }
        if (token.scope() == Scope.WRITE && !owner.may(Permission.MANAGE)) {
            throw Refusal.invalid("A Viewer's token cannot write.", "Choose the scope READ.");
        }
        if (of(owner.username()).size() >= MOST_FOR_A_USER) {
            throw Refusal.conflict(
                    "You have " + MOST_FOR_A_USER + " API tokens.", "Revoke those that you no longer need.");
        }
    }

    private static ApiToken read(ResultSet row) throws SQLException {
        long used = row.getLong("used_at_ms");
        return new ApiToken(
                row.getString("id"),
                row.getString("username"),
                row.getString("name"),
                Scope.valueOf(row.getString("scope")),
                Instant.ofEpochMilli(row.getLong("created_at_ms")),
                Instant.ofEpochMilli(row.getLong("expires_at_ms")),
                used == 0 ? null : Instant.ofEpochMilli(used));
    }

    public enum Scope {
        READ,
        WRITE
    }

    public record ApiToken(
            String id,
            String username,
            String name,
            Scope scope,
            Instant createdAt,
            Instant expiresAt,
            @Nullable Instant lastUsedAt) {
        public boolean isExpired() {
            return !expiresAt.isAfter(Instant.now());
        }
    }

    /** A new token with its secret. The store keeps only a hash, so the secret cannot be shown again. */
    public record Issued(ApiToken token, Secret secret) {}

    private record TokenWithRole(ApiToken token, Role role) {
        Caller caller() {
            return new Caller(
                    token.username(),
                    role,
                    token.scope() == Scope.WRITE ? Proof.WRITE_TOKEN : Proof.READ_TOKEN,
                    token.name());
        }
    }
}
