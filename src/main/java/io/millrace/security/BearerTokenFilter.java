package io.millrace.security;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.http.HttpHeaders;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.util.StringUtils;
import org.springframework.web.filter.OncePerRequestFilter;

/** A bad token counts as none, so that a stale header does no harm on the routes that are open, such as the login. */
final class BearerTokenFilter extends OncePerRequestFilter {
    private static final String SCHEME = "Bearer ";

    private final Tokens tokens;

    BearerTokenFilter(Tokens tokens) {
        this.tokens = tokens;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        String header = request.getHeader(HttpHeaders.AUTHORIZATION);
        if (header != null && StringUtils.startsWithIgnoreCase(header, SCHEME)) {
            tokens.holder(header.substring(SCHEME.length()).strip())
                    .map(caller -> UsernamePasswordAuthenticationToken.authenticated(
                            caller, null, AuthorityUtils.createAuthorityList("ROLE_" + caller.role())))
                    .ifPresent(caller -> SecurityContextHolder.setContext(new SecurityContextImpl(caller)));
        }
        chain.doFilter(request, response);
    }
}
