package io.millrace.ui;

import jakarta.servlet.http.HttpServletRequest;
import org.springframework.http.ResponseEntity;

/** The headers by which htmx and the server talk. */
public final class Htmx {
    private Htmx() {}

    public static boolean sent(HttpServletRequest request) {
        return request.getHeader("HX-Request") != null;
    }

    /** Loads another page. After an ordinary redirect, htmx would put that page into this one. */
    public static ResponseEntity<Void> redirect(String path) {
        return ResponseEntity.noContent().header("HX-Redirect", path).build();
    }
}
