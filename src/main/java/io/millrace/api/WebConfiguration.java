package io.millrace.api;

import io.millrace.security.BodyBudget;
import java.util.List;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.method.support.HandlerMethodArgumentResolver;
import org.springframework.web.servlet.config.annotation.ViewControllerRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import tools.jackson.databind.json.JsonMapper;

/** Installs the API's JSON mapper and its reader of request bodies, and redirects the root to the UI. */
@Configuration(proxyBeanMethods = false)
class WebConfiguration implements WebMvcConfigurer {
    private final JsonMapper json = ApiJson.mapper(RestWording.INSTANCE);
    private final BodyBudget bodies;

    WebConfiguration(BodyBudget bodies) {
        this.bodies = bodies;
    }

    @Bean
    JsonMapper jsonMapper() {
        return json;
    }

    @Override
    public void addArgumentResolvers(List<HandlerMethodArgumentResolver> resolvers) {
        resolvers.add(new RequestBodyResolver(json, bodies));
    }

    @Override
    public void addViewControllers(ViewControllerRegistry views) {
        views.addRedirectViewController("/", "/ui");
    }
}
