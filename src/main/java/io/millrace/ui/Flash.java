package io.millrace.ui;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseCookie;
import org.springframework.http.ResponseEntity;
import org.springframework.util.StringUtils;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.util.UriUtils;
import org.springframework.web.util.WebUtils;

/** Says that something was done. The browser carries the message, so the next page may come from any replica. */
public final class Flash {
    private static final String COOKIE = "millrace-flash";
    private static final int SECONDS = 30;
    /** Encoded, this many characters of any script fit a cookie. */
    private static final int LONGEST = 400;

    private Flash() {}

    /** For the page that a redirect leads to. */
    public static void success(HttpServletResponse response, String message) {
        ServletRequestAttributes serving = (ServletRequestAttributes) RequestContextHolder.currentRequestAttributes();
        setCookie(serving.getRequest(), response, encode(message), SECONDS);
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
        Cookie cookie = WebUtils.getCookie(request, COOKIE);
        if (cookie == null) {
            return null;
        }
        setCookie(request, response, "", 0);
        try {
            return UriUtils.decode(cookie.getValue(), UTF_8);
        } catch (IllegalArgumentException notOurs) {
            return null;
        }
    }

    private static String encode(String message) {
        return UriUtils.encode(StringUtils.truncate(message, LONGEST), UTF_8);
    }

    private static void setCookie(HttpServletRequest request, HttpServletResponse response, String value, int seconds) {
        ResponseCookie cookie = ResponseCookie.from(COOKIE, value)
                .path("/ui")
                .maxAge(seconds)
                .httpOnly(true)
                .secure(request.isSecure())
                .sameSite("Lax")
                .build();
        response.addHeader(HttpHeaders.SET_COOKIE, cookie.toString());
    }
}
