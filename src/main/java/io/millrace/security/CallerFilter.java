package io.millrace.security;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Function;
import org.springframework.dao.DataAccessException;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.authority.SimpleGrantedAuthority;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.web.filter.OncePerRequestFilter;
import org.springframework.web.servlet.HandlerExceptionResolver;

/** Authenticates a request. An invalid token or cookie counts as none, so that a stale one cannot block a login. */
final class CallerFilter extends OncePerRequestFilter {
    private final Function<HttpServletRequest, Optional<Caller>> identify;
    private final PermissionCheck permissions;
    private final HandlerExceptionResolver errors;

    CallerFilter(
            Function<HttpServletRequest, Optional<Caller>> identify,
            PermissionCheck permissions,
            HandlerExceptionResolver errors) {
        this.permissions = permissions;
        this.errors = errors;
        this.identify = identify;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        try {
            identify.apply(request)
                    .ifPresent(caller ->
                            SecurityContextHolder.setContext(new SecurityContextImpl(authentication(caller))));
        } catch (DataAccessException | OidcRefusal failure) {
            // The answer names the real cause. While the store is down, a 401 would make clients drop a valid token.
            if (!permissions.permits(request)) {
                errors.resolveException(request, response, null, failure);
                return;
            }
        }
        chain.doFilter(request, response);
    }

    /** The caller's permissions become authorities, because the health endpoint's details ask for one of them. */
    private static Authentication authentication(Caller caller) {
        return UsernamePasswordAuthenticationToken.authenticated(
                caller,
                null,
                Arrays.stream(Permission.values())
                        .filter(caller::may)
                        .map(permission -> new SimpleGrantedAuthority(permission.name()))
                        .toList());
    }
}
