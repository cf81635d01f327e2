package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.util.UriUtils;

/** Redirects to the login page, and from there back to the page that was asked for. */
public final class LoginPage {
    public static final String PATH = "/ui/login";

    private static final String HOME = "/ui";
    private static final Pattern OWN_PAGE = Pattern.compile("/ui(/[\\w%~.:@+=,-]+)*(\\?[\\w%~.:@+=,&/*-]*)?");
    private static final Pattern ORIGIN = Pattern.compile("^https?://[^/]*");
    private static final int LONGEST_TARGET = 1000;

    private LoginPage() {}

    /** Returns the page to show after the login. It is always one of ours, which prevents an open redirect. */
    public static String target(@Nullable String wanted) {
        return wanted != null
                        && wanted.length() <= LONGEST_TARGET
                        && OWN_PAGE.matcher(wanted).matches()
                        && !wanted.startsWith(PATH)
                ? wanted
                : HOME;
    }

    static void sendTo(HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (request.getHeader("HX-Request") != null) {
            // After an ordinary redirect, htmx would put the login into a part of the page.
            String shown = String.valueOf(request.getHeader("HX-Current-URL"));
            response.setHeader("HX-Redirect", leadingTo(ORIGIN.matcher(shown).replaceFirst("")));
            response.setStatus(HttpStatus.UNAUTHORIZED.value());
        } else {
            String query = request.getQueryString() == null ? "" : "?" + request.getQueryString();
            response.sendRedirect(
                    request.getMethod().equals("GET") ? leadingTo(request.getRequestURI() + query) : PATH);
        }
    }

    private static String leadingTo(String page) {
        return target(page).equals(HOME) ? PATH : PATH + "?next=" + UriUtils.encode(page, UTF_8);
    }
}
