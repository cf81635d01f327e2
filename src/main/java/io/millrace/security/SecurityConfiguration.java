package io.millrace.security;

import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Optional;
import java.util.function.Function;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.authorization.AuthorizationDecision;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configurers.AbstractHttpConfigurer;
import org.springframework.security.web.AuthenticationEntryPoint;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.context.RequestAttributeSecurityContextRepository;
import org.springframework.security.web.csrf.CsrfFilter;
import org.springframework.security.web.header.HeaderWriterFilter;
import org.springframework.security.web.servlet.util.matcher.PathPatternRequestMatcher;
import org.springframework.security.web.util.matcher.RequestMatcher;
import org.springframework.web.servlet.HandlerExceptionResolver;

/** Sets up Spring Security's two filter chains: the UI takes a cookie, and everything else only bearer tokens. */
@Configuration(proxyBeanMethods = false)
class SecurityConfiguration {
    /** The hash of the inline style element in Swagger UI's logo. */
    private static final String SWAGGER_LOGO = "'sha256-RL3ie0nH+Lzz2YNqQN83mnU0J1ot4QL7b99vMdIX99w='";

    private static final String CONTENT_POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self' " + SWAGGER_LOGO
                    + "; img-src 'self' data:; font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none';"
                    + " frame-ancestors 'none'";
    private static final RequestMatcher UI = PathPatternRequestMatcher.pathPattern("/ui/**");
    private static final RequestMatcher ASSETS = PathPatternRequestMatcher.pathPattern("/ui/assets/**");

    private final PermissionCheck permissions;
    private final BearerTokens tokens;
    private final AuditInterceptor audit;
    private final BodyBudget bodies;
    private final HandlerExceptionResolver errors;

    SecurityConfiguration(
            PermissionCheck permissions,
            BearerTokens tokens,
            AuditInterceptor audit,
            BodyBudget bodies,
            @Qualifier("handlerExceptionResolver") HandlerExceptionResolver errors) {
        this.permissions = permissions;
        this.tokens = tokens;
        this.audit = audit;
        this.bodies = bodies;
        this.errors = errors;
    }

    @Bean
    @Order(1)
    SecurityFilterChain pages(HttpSecurity http, BrowserLogins logins) {
        return guarded(
                        http,
                        request -> BearerTokens.sentWith(request) ? tokens.callerOf(request) : logins.callerOf(request),
                        (request, response, failure) -> LoginPage.sendTo(request, response))
                .securityMatcher(SecurityConfiguration::isPage)
                .csrf(csrf ->
                        csrf.csrfTokenRepository(new CsrfTokens()).requireCsrfProtectionMatcher(this::needsCsrfToken))
                .build();
    }

    @Bean
    @Order(2)
    SecurityFilterChain api(HttpSecurity http) {
        return guarded(
                        http,
                        tokens::callerOf,
                        (request, response, failure) -> errors.resolveException(request, response, null, failure))
                // The API ignores cookies, so a request that another site forges has no credentials.
                .csrf(AbstractHttpConfigurer::disable)
                .build();
    }

    static boolean isPage(HttpServletRequest request) {
        return UI.matches(request) && !ASSETS.matches(request);
    }

    private void refuse(HttpServletRequest request, HttpServletResponse response, AccessDeniedException failure) {
        permissions.handler(request).ifPresent(handler -> audit.refused(request, handler));
        errors.resolveException(request, response, null, failure);
    }

    /** Looking for the CSRF token reads the form, so it is skipped for a request that will be refused anyway. */
    private boolean needsCsrfToken(HttpServletRequest request) {
        return CsrfFilter.DEFAULT_CSRF_MATCHER.matches(request)
                && !BearerTokens.sentWith(request)
                && permissions.permits(request);
    }

    private HttpSecurity guarded(
            HttpSecurity http,
            Function<HttpServletRequest, Optional<Caller>> identify,
            AuthenticationEntryPoint forAnonymous) {
        return http.logout(AbstractHttpConfigurer::disable)
                // Nothing may live in an HTTP session, since the next request may reach another replica.
                .sessionManagement(AbstractHttpConfigurer::disable)
                .requestCache(AbstractHttpConfigurer::disable)
                .securityContext(
                        context -> context.securityContextRepository(new RequestAttributeSecurityContextRepository()))
                .headers(headers -> headers.contentSecurityPolicy(policy -> policy.policyDirectives(CONTENT_POLICY)))
                .addFilterAfter(new CallerFilter(identify, permissions, errors), HeaderWriterFilter.class)
                .addFilterBefore(bodies.filter(permissions::permits, errors), CsrfFilter.class)
                .authorizeHttpRequests(routes -> routes.dispatcherTypeMatchers(
                                DispatcherType.ERROR, DispatcherType.ASYNC)
                        .permitAll()
                        .anyRequest()
                        .access((who, asked) -> new AuthorizationDecision(permissions.permits(asked.getRequest()))))
                .exceptionHandling(handling ->
                        handling.authenticationEntryPoint(forAnonymous).accessDeniedHandler(this::refuse));
    }
}
