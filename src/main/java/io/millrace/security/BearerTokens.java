package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.security.AccountStore.Account;
import io.millrace.store.Vault;
import jakarta.servlet.http.HttpServletRequest;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.http.HttpHeaders;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.jwt.JwtClaimsSet;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.jwt.JwtEncoder;
import org.springframework.security.oauth2.jwt.JwtEncoderParameters;
import org.springframework.security.oauth2.jwt.JwtException;
import org.springframework.security.oauth2.jwt.NimbusJwtDecoder;
import org.springframework.security.oauth2.jwt.NimbusJwtEncoder;
import org.springframework.stereotype.Component;
import org.springframework.util.StringUtils;

/**
 * Finds the caller behind a bearer token: a login's JWT, a personal API token, the OIDC provider's token or the metrics
 * token. The key that signs a login's JWT is in the store, so every replica accepts it.
 */
@Component
final class BearerTokens {
    private static final Duration LIFETIME = Duration.ofDays(3);
    private static final String SCHEME = "Bearer ";
    private static final String STAMP = "stamp";

    private final AccountStore accounts;
    private final ApiTokens apiTokens;
    private final OidcProvider oidc;
    private final byte[] metricsToken;
    private final JwtEncoder encoder;
    private final JwtDecoder decoder;

    BearerTokens(
            AccountStore accounts, ApiTokens apiTokens, OidcProvider oidc, Vault vault, SecurityProperties properties) {
        this.accounts = accounts;
        this.apiTokens = apiTokens;
        this.oidc = oidc;
        this.metricsToken = properties.metricsToken().strip().getBytes(UTF_8);
        SecretKey key =
                new SecretKeySpec(vault.installationSecret("token-key").reveal().getBytes(UTF_8), "HmacSHA256");
        this.encoder = NimbusJwtEncoder.withSecretKey(key).build();
        this.decoder = NimbusJwtDecoder.withSecretKey(key).build();
    }

    String issue(Account account, Instant now) {
        JwtClaimsSet claims = JwtClaimsSet.builder()
                .subject(account.username())
                .issuedAt(now)
                .expiresAt(now.plus(LIFETIME))
                .claim(STAMP, account.tokenStamp())
                .build();
        return encoder.encode(JwtEncoderParameters.from(claims)).getTokenValue();
    }

    static boolean sentWith(HttpServletRequest request) {
        return StringUtils.startsWithIgnoreCase(request.getHeader(HttpHeaders.AUTHORIZATION), SCHEME);
    }

    /**
     * Returns empty if there is no token, or if it is unknown, has expired, or is older than its account's password.
     */
    Optional<Caller> callerOf(HttpServletRequest request) {
        if (!sentWith(request)) {
            return Optional.empty();
        }
        String token = request.getHeader(HttpHeaders.AUTHORIZATION)
                .substring(SCHEME.length())
                .strip();
        if (metricsToken.length > 0 && MessageDigest.isEqual(token.getBytes(UTF_8), metricsToken)) {
            return Optional.of(new Caller("metrics", Role.VIEWER, Caller.Proof.METRICS_TOKEN));
        }
        if (token.startsWith(ApiTokens.PREFIX)) {
            return apiTokens.callerOf(token);
        }
        return oidc.isClaimedIssuerOf(token) ? Optional.of(oidc.callerOfBearerToken(token)) : loggedIn(token);
    }

    private Optional<Caller> loggedIn(String token) {
        try {
            Jwt jwt = decoder.decode(token);
            return Optional.ofNullable(jwt.getSubject())
                    .flatMap(username -> accounts.find(username, String.valueOf(jwt.getClaimAsString(STAMP))))
                    .map(Account::loggedIn);
        } catch (JwtException invalid) {
            return Optional.empty();
        }
    }
}
