package io.millrace.ui;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.io.Resource;
import org.springframework.http.CacheControl;
import org.springframework.util.DigestUtils;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.ResourceHandlerRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import org.thymeleaf.spring6.view.ThymeleafViewResolver;

@Configuration(proxyBeanMethods = false)
class UiConfiguration implements WebMvcConfigurer {
    private static final String WEBJARS = "classpath:/META-INF/resources/webjars/";

    private final ThymeleafViewResolver views;

    UiConfiguration(ThymeleafViewResolver views) {
        this.views = views;
        // Otherwise a template that fails leaves half a page, with the status 200.
        views.setProducePartialOutputWhileProcessing(false);
    }

    @Override
    public void addResourceHandlers(ResourceHandlerRegistry files) {
        serve(files, "/ui/assets/htmx/**", WEBJARS + "htmx.org/2.0.4/dist/");
        serve(files, "/ui/assets/uplot/**", WEBJARS + "uplot/1.6.30/dist/");
        serve(files, "/ui/assets/**", "classpath:/ui/assets/");
    }

    @Override
    public void addInterceptors(InterceptorRegistry interceptors) {
        interceptors.addInterceptor(new ShellForPages()).addPathPatterns("/ui/**");
    }

    @Override
    public void extendHandlerExceptionResolvers(List<HandlerExceptionResolver> resolvers) {
        resolvers.add(0, new ErrorPages(views));
    }

    /** By content and not by date, which a reproducible jar does not change from one release to the next. */
    private static void serve(ResourceHandlerRegistry files, String path, String location) {
        files.addResourceHandler(path)
                .addResourceLocations(location)
                .setCacheControl(CacheControl.noCache())
                .setUseLastModified(false)
                .setEtagGenerator(UiConfiguration::digest);
    }

    private static String digest(Resource file) {
        try {
            return DigestUtils.md5DigestAsHex(file.getContentAsByteArray());
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static final class ShellForPages implements HandlerInterceptor {
        @Override
        public void postHandle(
                HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable ModelAndView page) {
            if (page != null && !String.valueOf(page.getViewName()).startsWith("redirect:")) {
                page.addObject("shell", PageShell.of(request, response));
            }
        }
    }
}
