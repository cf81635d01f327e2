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

/** Decides by {@link RequiresPermission} whether a request may pass, while it is still in the filters and its body is unread. */
@Component
final class PermissionCheck {
    /** The routes that libraries serve, and that so cannot carry the annotation. The first match counts. */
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

    /** Null if the route is closed to everyone. */
    private @Nullable Permission needed(HttpServletRequest request) {
        for (Rule rule : LIBRARY_ROUTES) {
            if (rule.paths().matches(request)) {
                return rule.needs();
            }
        }
        Optional<Object> handler = handler(request);
        if (handler.isEmpty()) {
            // All that this opens is the answer 404 or 405.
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
            // The dispatcher will meet the same, and answer it.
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
