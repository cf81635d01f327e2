package io.millrace.ui;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.security.UiCookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.util.StringUtils;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.util.UriUtils;

/** Says that something was done. The browser carries the message, so the next page may come from any replica. */
public final class Flash {
    private static final UiCookie COOKIE = new UiCookie("millrace-flash", Duration.ofSeconds(30));
    /** Encoded, this many characters of any script fit a cookie. */
    private static final int LONGEST = 400;

    private Flash() {}

    /** For the page that a redirect leads to. */
    public static void success(HttpServletResponse response, String message) {
        ServletRequestAttributes serving = (ServletRequestAttributes) RequestContextHolder.currentRequestAttributes();
        COOKIE.write(encode(message), serving.getRequest(), response);
    }

    /** Answers a request of htmx by loading another page, which then shows the message. */
    public static ResponseEntity<Void> redirect(String path, String message, HttpServletResponse response) {
        success(response, message);
        return Htmx.redirect(path);
    }

    /** For the page that stays, in the answer to a request of htmx. */
    public static void toast(HttpServletResponse response, String message) {
        response.setHeader("Millrace-Toast", encode(message));
    }

    static @Nullable String take(HttpServletRequest request, HttpServletResponse response) {
        String encoded = COOKIE.read(request).orElse(null);
        if (encoded == null) {
            return null;
        }
        COOKIE.clear(request, response);
        try {
            return UriUtils.decode(encoded, UTF_8);
        } catch (IllegalArgumentException notOurs) {
            return null;
        }
    }

    private static String encode(String message) {
        return UriUtils.encode(StringUtils.truncate(message, LONGEST), UTF_8);
    }
}
