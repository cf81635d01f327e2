package io.millrace.api;

import io.millrace.model.problem.Refusal;
import io.millrace.security.BodyBudget;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import jakarta.servlet.http.HttpServletRequest;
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
 * keeps to the {@link BodyBudget}, and disregards the content type, which curl sets to a form's unless told otherwise. Such a
 * parameter must come before any query parameter, or Tomcat will have consumed the body as a form.
 */
final class RequestBodyResolver implements HandlerMethodArgumentResolver {
    private final JsonMapper json;
    private final BodyBudget budget;

    RequestBodyResolver(JsonMapper json, BodyBudget budget) {
        this.budget = budget;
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
        HttpServletRequest http = Objects.requireNonNull(request.getNativeRequest(HttpServletRequest.class));
        if (parameter.getParameterType() == byte[].class) {
            return budget.read(http);
        }
        byte[] body = budget.readJson(http, 1);
        if (body.length == 0 && parameter.isOptional()) {
            return null;
        }
        Object value = body.length == 0 ? null : json.readValue(body, parameter.getParameterType());
        if (value == null) {
            throw Refusal.invalid("The request has no body.", "Send a JSON object; /swagger-ui.html has examples.");
        }
        return value;
    }
}
