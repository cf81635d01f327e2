package io.millrace.api;

import io.millrace.pipeline.Refusal;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.web.bind.support.WebDataBinderFactory;
import org.springframework.web.context.request.NativeWebRequest;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.method.support.ModelAndViewContainer;
import tools.jackson.databind.json.JsonMapper;

/**
 * Fills a parameter marked {@link RequestBody} with the body, as bytes or as JSON. Unlike Spring's own resolver it
 * bounds a chunked body, and disregards the content type, which curl sets to a form's unless told otherwise. Such a
 * parameter must come before any query parameter, or Tomcat will have consumed the body as a form.
 */
final class RequestBodies implements HandlerMethodArgumentResolver {
    private static final int LIMIT = 16 << 20;
    /** Strangers must not be able to fill the heap through the login. */
    private static final int LIMIT_WITHOUT_TOKEN = 16 << 10;

    private final JsonMapper json;

    RequestBodies(JsonMapper json) {
        this.json = json;
    }

    @Override
    public boolean supportsParameter(MethodParameter parameter) {
        return parameter.hasParameterAnnotation(RequestBody.class);
    }

    @Override
    public @Nullable Object resolveArgument(
            MethodParameter parameter,
            @Nullable ModelAndViewContainer container,
            NativeWebRequest request,
            @Nullable WebDataBinderFactory binders) {
        byte[] body = read(Objects.requireNonNull(request.getNativeRequest(HttpServletRequest.class)));
        if (parameter.getParameterType() == byte[].class) {
            return body;
        }
        if (body.length == 0 && parameter.isOptional()) {
            return null;
        }
        Object value = body.length == 0 ? null : json.readValue(body, parameter.getParameterType());
        if (value == null) {
            throw Refusal.invalid("The request has no body.", "Send a JSON object; /swagger-ui.html has examples.");
        }
        return value;
    }

    private static byte[] read(HttpServletRequest request) {
        int limit = request.getUserPrincipal() == null ? LIMIT_WITHOUT_TOKEN : LIMIT;
        if (request.getContentLengthLong() > limit) {
            throw new TooLargeException(limit);
        }
        try {
            byte[] body = request.getInputStream().readNBytes(limit + 1);
            if (body.length > limit) {
                throw new TooLargeException(limit);
            }
            return body;
        } catch (IOException brokenOff) {
            throw Refusal.invalid("The request's body broke off.", "Send it again.");
        }
    }

    static final class TooLargeException extends RuntimeException {
        TooLargeException(int limit) {
            super("The request's body is larger than " + (limit == LIMIT ? "16 MiB." : "16 KiB."));
        }
    }
}
