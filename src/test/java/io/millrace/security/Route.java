package io.millrace.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/**
 * One method and path of a handler, with the headers that it takes to reach it.
 *
 * @param method ANY if the handler takes all
 */
record Route(String method, String pattern, Map<String, String> headers) {
    /** All that the service has mapped: controllers, Actuator, static files and router functions. */
    static List<Route> all(ApiClient admin) {
        JsonNode mappings = admin.get("/actuator/mappings").ok().json().findPath("mappings");
        assertThat(mappings.required("servlets").findValuesAsString("name"))
                .as("another servlet's routes could not be walked")
                .containsExactly("dispatcherServlet");
        List<Route> routes = new ArrayList<>();
        for (JsonNode mapping : mappings.required("dispatcherServlets").required("dispatcherServlet")) {
            JsonNode conditions = mapping.path("details").path("requestMappingConditions");
            if (!conditions.isObject()) {
                routes.add(new Route("GET", mapping.required("predicate").asString(), Map.of()));
                continue;
            }
            List<String> methods = texts(conditions.required("methods"));
            assertThat(conditions.required("params"))
                    .as("matching %s would read the body of every form, before any refusal", mapping.get("predicate"))
                    .isEmpty();
            for (String method : methods.isEmpty() ? List.of("ANY") : methods) {
                texts(conditions.required("patterns"))
                        .forEach(pattern -> routes.add(new Route(method, pattern, headers(conditions))));
            }
        }
        // Swagger UI has these again, under its version number.
        routes.removeIf(route -> route.pattern().startsWith("/webjars/*swagger-ui/"));
        return routes;
    }

    /** As the lists have it. */
    String name() {
        return method + " " + pattern;
    }

    String verb() {
        return method.equals("ANY") ? "POST" : method;
    }

    /** Its ids name nothing, so a handler that is reached changes little. */
    String path() {
        return pattern.replaceAll("\\{[^}]*}|\\*\\*", "0").replace("*", "");
    }

    boolean isPage() {
        return (pattern + "/").startsWith("/ui/") && !pattern.startsWith("/ui/assets/");
    }

    private static Map<String, String> headers(JsonNode conditions) {
        Map<String, String> headers = new HashMap<>();
        conditions.required("consumes").findValuesAsString("mediaType").stream()
                .findFirst()
                .ifPresent(type ->
                        headers.put("Content-Type", type.startsWith("multipart") ? type + ";boundary=b" : type));
        for (JsonNode header : conditions.required("headers")) {
            if (!header.required("negated").asBoolean()) {
                JsonNode value = header.path("value");
                headers.put(header.required("name").asString(), value.isString() ? value.asString() : "true");
            }
        }
        return headers;
    }

    private static List<String> texts(JsonNode array) {
        return array.valueStream().map(JsonNode::asString).toList();
    }
}
