package io.millrace.security;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.security.web.csrf.CsrfTokenRepository;
import org.springframework.security.web.csrf.DefaultCsrfToken;

/**
 * Derives the CSRF token from the login's cookie, so that a sibling domain, which may set cookies for this host, cannot
 * choose it. Only the login form has a CSRF cookie of its own.
 */
final class CsrfTokens implements CsrfTokenRepository {
    private static final UiCookie BEFORE_LOGIN = new UiCookie("millrace-csrf", Duration.ofDays(30));

    @Override
    public CsrfToken generateToken(HttpServletRequest request) {
        return token(RandomToken.ofBytes(16));
    }

    @Override
    public void saveToken(@Nullable CsrfToken token, HttpServletRequest request, HttpServletResponse response) {
        BEFORE_LOGIN.write(token == null ? "" : token.getToken(), request, response);
    }

    @Override
    public @Nullable CsrfToken loadToken(HttpServletRequest request) {
        return BrowserLogins.COOKIE
                .read(request)
                .map(secret -> RandomToken.hash("csrf " + secret))
                .or(() -> BEFORE_LOGIN.read(request))
                .map(CsrfTokens::token)
                .orElse(null);
    }

    private static CsrfToken token(String value) {
        return new DefaultCsrfToken("X-CSRF-TOKEN", "_csrf", value);
    }
}
