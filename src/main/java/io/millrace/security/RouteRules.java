package io.millrace.security;

import jakarta.servlet.DispatcherType;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configurers.AbstractHttpConfigurer;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.AnonymousAuthenticationFilter;
import org.springframework.web.servlet.HandlerExceptionResolver;

/** Who may use which route. One that is not listed here takes the admin's token. */
@Configuration(proxyBeanMethods = false)
class RouteRules {
    private static final String[] OPEN = {
        "/",
        "/authentication/login",
        "/actuator/health",
        "/actuator/health/liveness",
        "/actuator/health/readiness",
        "/v3/api-docs/**",
        "/v3/api-docs.yaml",
        "/swagger-ui.html",
        "/swagger-ui/**"
    };

    @Bean
    SecurityFilterChain securityFilterChain(
            HttpSecurity http, Tokens tokens, @Qualifier("handlerExceptionResolver") HandlerExceptionResolver errors) {
        return http
                // No cookie authenticates, so another site has nothing to ride on.
                .csrf(AbstractHttpConfigurer::disable)
                .logout(AbstractHttpConfigurer::disable)
                .sessionManagement(sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
                .addFilterBefore(new BearerTokenFilter(tokens), AnonymousAuthenticationFilter.class)
                .authorizeHttpRequests(routes -> routes.dispatcherTypeMatchers(DispatcherType.ERROR)
                        .permitAll()
                        .requestMatchers(OPEN)
                        .permitAll()
                        .requestMatchers("/metrics", "/actuator/prometheus")
                        .hasAnyRole(Role.SUPER_ADMIN.name(), Role.METRICS.name())
                        .anyRequest()
                        .hasRole(Role.SUPER_ADMIN.name()))
                .exceptionHandling(handling -> handling.authenticationEntryPoint((request, response, failure) ->
                                errors.resolveException(request, response, null, failure))
                        .accessDeniedHandler((request, response, failure) ->
                                errors.resolveException(request, response, null, failure)))
                .build();
    }
}
