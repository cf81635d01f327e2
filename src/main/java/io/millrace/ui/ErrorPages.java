package io.millrace.ui;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Problem.Code;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.security.BodyBudget;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.tomcat.util.http.InvalidParameterException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.TypeMismatchException;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.web.csrf.CsrfException;
import org.springframework.transaction.TransactionException;
import org.springframework.web.ErrorResponse;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.ViewResolver;
import org.springframework.web.util.DisconnectedClientHelper;
import tools.jackson.core.JacksonException;

/** Shows a failure under /ui as a page, or to htmx as a message on the page that asked. */
final class ErrorPages implements HandlerExceptionResolver {
    private static final Logger log = LoggerFactory.getLogger(ErrorPages.class);

    private final ViewResolver views;

    ErrorPages(ViewResolver views) {
        this.views = views;
    }

    /** It renders the page itself, since the security filters call it too, and they render nothing. */
    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        if (!(request.getRequestURI() + "/").startsWith("/ui/")
                || response.isCommitted()
                || DisconnectedClientHelper.isClientDisconnectedException(failure)) {
            return null;
        }
        Page page = explain(failure);
        if (page.status() == HttpStatus.INTERNAL_SERVER_ERROR) {
            log.error("{} {} failed.", request.getMethod(), request.getRequestURI(), failure);
        } else if (page.status() == HttpStatus.SERVICE_UNAVAILABLE) {
            log.warn(
                    "The store failed a request: {}",
                    NestedExceptionUtils.getMostSpecificCause(failure).getMessage());
        }
        response.setStatus(page.status().value());
        boolean inPlace = Htmx.sent(request);
        if (inPlace) {
            response.setHeader("HX-Retarget", "#toasts");
            response.setHeader("HX-Reswap", "innerHTML");
            response.setHeader("HX-Reselect", ".banner");
            response.setHeader("HX-Push-Url", "false");
        }
        Map<String, Object> model = Map.of(
                "shell", PageShell.of(request, response),
                "heading", page.heading(),
                "problem", page.problem(),
                "dismissible", true);
        try {
            Objects.requireNonNull(views.resolveViewName(inPlace ? "refusal" : "failure", Locale.ENGLISH))
                    .render(model, request, response);
        } catch (Exception unrenderable) {
            throw new IllegalStateException(unrenderable);
        }
        return new ModelAndView();
    }

    private static Page explain(Exception failure) {
        if (failure instanceof ProblemException refusal) {
            return new Page(status(refusal.problem().code()), refusal.problem());
        }
        if (failure instanceof BodyBudget.Refused refusal) {
            return new Page(refusal.status(), refusal.problem());
        }
        if (failure instanceof DataAccessException || failure instanceof TransactionException) {
            return new Page(HttpStatus.SERVICE_UNAVAILABLE, Refusal.STORE_UNREACHABLE);
        }
        if (failure instanceof CsrfException) {
            return new Page(
                    HttpStatus.FORBIDDEN,
                    Code.PERMISSION,
                    "This form is out of date, or came from another site.",
                    "Reload the page, and send it again.");
        }
        if (failure instanceof AccessDeniedException) {
            return new Page(
                    HttpStatus.FORBIDDEN,
                    Code.PERMISSION,
                    "Your role does not allow this.",
                    "A Super admin can give you another role.");
        }
        if (failure instanceof AuthenticationException) {
            return new Page(
                    HttpStatus.UNAUTHORIZED, Code.AUTHENTICATION, "You are not logged in.", "Log in, and try again.");
        }
        if (failure instanceof TypeMismatchException
                || failure instanceof InvalidParameterException
                || failure instanceof JacksonException) {
            return unreadable(HttpStatus.BAD_REQUEST);
        }
        if (failure instanceof ErrorResponse known && known.getStatusCode().is4xxClientError()) {
            HttpStatus status = HttpStatus.valueOf(known.getStatusCode().value());
            return status == HttpStatus.NOT_FOUND
                    ? new Page(status, Code.NOT_FOUND, "There is no page at this address.", "Check the address.")
                    : unreadable(status);
        }
        return new Page(
                HttpStatus.INTERNAL_SERVER_ERROR,
                Code.INTERNAL,
                "Millrace failed to serve the request.",
                "The cause is in its log.");
    }

    private static Page unreadable(HttpStatus status) {
        return new Page(
                status,
                Code.INVALID_INPUT,
                "The request lacks a value, or has one that does not fit.",
                "Go back, reload the page, and check what you typed.");
    }

    private static HttpStatus status(Code code) {
        return switch (code) {
            case NOT_FOUND -> HttpStatus.NOT_FOUND;
            case CONFLICT, MAINTENANCE -> HttpStatus.CONFLICT;
            case INTERNAL -> HttpStatus.INTERNAL_SERVER_ERROR;
            default -> HttpStatus.BAD_REQUEST;
        };
    }

    private record Page(HttpStatus status, Problem problem) {
        Page(HttpStatus status, Code code, String message, String remedy) {
            this(status, new Problem(code, message, remedy));
        }

        String heading() {
            return switch (status) {
                case NOT_FOUND -> "Not found";
                case FORBIDDEN, UNAUTHORIZED -> "Not allowed";
                default -> "That did not work";
            };
        }
    }
}
