package io.millrace.security;

import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.security.web.servlet.util.matcher.PathPatternRequestMatcher;
import org.springframework.security.web.util.matcher.OrRequestMatcher;
import org.springframework.security.web.util.matcher.RequestMatcher;
import org.springframework.stereotype.Component;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerExecutionChain;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;

/** Checks {@link RequiresPermission} in the security filters, so that a request is refused before its body is read. */
@Component
final class PermissionCheck {
    /** The endpoints that libraries serve, which cannot carry the annotation. The first match counts. */
    private static final List<Rule> LIBRARY_ROUTES = List.of(
            Rule.of(Permission.NONE, "/", "/ui/assets/**", "/webjars/**"),
            Rule.of(Permission.NONE, "/v3/api-docs/**", "/v3/api-docs.yaml", "/swagger-ui.html", "/swagger-ui/**"),
            Rule.of(Permission.NONE, "/actuator/health", "/actuator/health/liveness", "/actuator/health/readiness"),
            Rule.of(Permission.SCRAPE, "/actuator/prometheus"),
            Rule.of(Permission.VIEW, "/actuator", "/actuator/health/**"),
            Rule.of(Permission.ADMINISTER, "/actuator/**"));

    private final RequestMappingHandlerMapping handlers;

    PermissionCheck(@Qualifier("requestMappingHandlerMapping") RequestMappingHandlerMapping handlers) {
        this.handlers = handlers;
    }

    boolean permits(HttpServletRequest request) {
        Permission needed = needed(request);
        return needed == Permission.NONE
                || (needed != null
                        && Caller.current().filter(caller -> caller.may(needed)).isPresent());
    }

    /** Returns null if the endpoint is closed to everyone. */
    private @Nullable Permission needed(HttpServletRequest request) {
        for (Rule rule : LIBRARY_ROUTES) {
            if (rule.paths().matches(request)) {
                return rule.needs();
            }
        }
        Optional<Object> handler = handler(request);
        if (handler.isEmpty()) {
            // Without a handler, the request can only get a 404 or a 405.
            return Permission.VIEW;
        }
        RequiresPermission needs = handler.get() instanceof HandlerMethod method
                ? method.getMethodAnnotation(RequiresPermission.class)
                : null;
        return needs == null ? null : needs.value();
    }

    Optional<Object> handler(HttpServletRequest request) {
        ServletRequestPathUtils.parseAndCache(request);
        try {
            return Optional.ofNullable(handlers.getHandler(request)).map(HandlerExecutionChain::getHandler);
        } catch (Exception mismatch) {
            // The dispatcher servlet will meet the same mismatch, and answer it.
            return Optional.empty();
        }
    }

    private record Rule(Permission needs, RequestMatcher paths) {
        static Rule of(Permission needs, String... paths) {
            return new Rule(
                    needs,
                    new OrRequestMatcher(Stream.of(paths)
                            .<RequestMatcher>map(PathPatternRequestMatcher::pathPattern)
                            .toList()));
        }
    }
}
