package io.millrace.security;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.stereotype.Component;
import org.springframework.util.StringUtils;
import org.springframework.web.servlet.HandlerExceptionResolver;

/**
 * Limits the heap that the bodies of all requests take together. Before a body is read, its request reserves what the
 * body could grow to once parsed, and keeps that until it is answered. Small bodies need no reservation, so that
 * commands and logins never wait.
 */
@Component
public final class BodyBudget {
    private static final int MAX_BYTES = 16 << 20;
    /** A body up to this size needs no reservation. It is also the most that an anonymous caller may send. */
    private static final int SMALL_BYTES = 16 << 10;
    /** Parsing can grow a body this much, since two bytes of JSON or YAML can become a list with its array. */
    private static final int GROWTH_FACTOR = 64;

    private static final int WAIT_SECONDS = 10;
    /** Each waiting request holds one of the server's threads. */
    private static final int MOST_WAITING = 32;

    private static final String RESERVED = BodyBudget.class.getName();

    private final long budget = Runtime.getRuntime().maxMemory() / 2;
    private final Semaphore freeKibibytes = new Semaphore(kibibytes(budget), true);

    /** A body that is too large, or for which there is no room now. */
    public static final class Refused extends RuntimeException {
        private final HttpStatus status;
        private final transient Problem problem;

        private Refused(HttpStatus status, Problem.Code code, String message, String remedy) {
            super(message);
            this.status = status;
            problem = new Problem(code, message, remedy);
        }

        public HttpStatus status() {
            return status;
        }

        public Problem problem() {
            return problem;
        }

        public HttpHeaders headers() {
            HttpHeaders headers = new HttpHeaders();
            if (status == HttpStatus.TOO_MANY_REQUESTS) {
                headers.set(HttpHeaders.RETRY_AFTER, String.valueOf(WAIT_SECONDS));
            }
            return headers;
        }
    }

    /** Reads a body whose parser has its own limits on what it builds. */
    public byte[] read(HttpServletRequest request) {
        return read(request, 1);
    }

    /** @param copies how many parsed forms of the body its reader holds at once */
    public byte[] readJson(HttpServletRequest request, int copies) {
        byte[] body = read(request, copies);
        // In UTF-16 and UTF-32, which the parser would also take, a part of a character could pass for a quote.
        boolean wide = body.length > SMALL_BYTES && (body[0] == 0 || body[1] == 0 || body[2] == 0 || body[3] == 0);
        long needed = wide ? (long) copies * GROWTH_FACTOR * body.length : copies * parsedSize(body);
        if (needed > budget) {
            throw new Refused(
                    HttpStatus.CONTENT_TOO_LARGE,
                    Problem.Code.INVALID_INPUT,
                    "The request's body could take " + (needed >> 20) + " MB once it is parsed, and requests may take "
                            + (budget >> 20) + " MB, which is half of the heap.",
                    "Send less, or start Millrace with a larger -Xmx. Entities can go in several requests, which are merged.");
        }
        return body;
    }

    /**
     * Returns a filter that frees every reservation at the end of its request. It also reserves for a form, which
     * Tomcat reads as soon as anything asks for a parameter.
     *
     * @param permitted whether the request will get as far as having its body read
     */
    Filter filter(Predicate<HttpServletRequest> permitted, HandlerExceptionResolver errors) {
        return (servletRequest, response, chain) -> {
            HttpServletRequest request = (HttpServletRequest) servletRequest;
            try {
                long length = request.getHeader(HttpHeaders.TRANSFER_ENCODING) == null
                        ? request.getContentLengthLong()
                        : MAX_BYTES;
                if (length > SMALL_BYTES && isForm(request) && permitted.test(request)) {
                    reserve(request, length, 1);
                }
                chain.doFilter(request, response);
            } catch (Refused refusal) {
                errors.resolveException(request, (HttpServletResponse) response, null, refusal);
            } finally {
                release(request);
            }
        };
    }

    private byte[] read(HttpServletRequest request, int copies) {
        long declared = request.getContentLengthLong();
        if (declared > SMALL_BYTES) {
            reserve(request, declared, copies);
        }
        try {
            InputStream in = request.getInputStream();
            byte[] start = in.readNBytes(SMALL_BYTES + 1);
            if (start.length <= SMALL_BYTES) {
                return start;
            }
            if (declared < 0) {
                reserve(request, MAX_BYTES, copies);
            }
            byte[] body = new SequenceInputStream(new ByteArrayInputStream(start), in).readNBytes(MAX_BYTES + 1);
            requireAllowed(body.length);
            return body;
        } catch (IOException brokenOff) {
            throw Refusal.invalid("The request's body broke off.", "Send it again.");
        }
    }

    /** A request that could need more than the budget takes all of it, and so runs alone. */
    private void reserve(HttpServletRequest request, long length, int copies) {
        requireAllowed(length);
        int wanted = kibibytes(Math.min(budget, length * GROWTH_FACTOR * copies));
        if (reserved(request) >= wanted) {
            return;
        }
        // Two requests that each held a part while waiting for more would block each other.
        release(request);
        try {
            if (freeKibibytes.getQueueLength() < MOST_WAITING
                    && freeKibibytes.tryAcquire(wanted, WAIT_SECONDS, TimeUnit.SECONDS)) {
                request.setAttribute(RESERVED, wanted);
                return;
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
        throw new Refused(
                HttpStatus.TOO_MANY_REQUESTS,
                Problem.Code.CONFLICT,
                "Millrace is busy with other large requests.",
                "Send this one again in " + WAIT_SECONDS + " seconds, and send large ones one after another.");
    }

    private void release(HttpServletRequest request) {
        int held = reserved(request);
        if (held > 0) {
            request.removeAttribute(RESERVED);
            freeKibibytes.release(held);
        }
    }

    private static int reserved(HttpServletRequest request) {
        return (Integer) Objects.requireNonNullElse(request.getAttribute(RESERVED), 0);
    }

    private static void requireAllowed(long length) {
        boolean anonymous = Caller.current().isEmpty();
        if (length > (anonymous ? SMALL_BYTES : MAX_BYTES)) {
            throw new Refused(
                    HttpStatus.CONTENT_TOO_LARGE,
                    Problem.Code.INVALID_INPUT,
                    anonymous
                            ? "The request's body is larger than 16 KiB, or is a form without a Content-Length."
                            : "The request's body is larger than 16 MiB.",
                    anonymous
                            ? "Send less, or log in first."
                            : "Send less. Entities can go in several requests, which are merged.");
        }
    }

    /** An upper estimate of the heap that this JSON takes as maps, lists and strings, together with its own bytes. */
    private static long parsedSize(byte[] json) {
        long size = 2L * json.length;
        int longestText = 0;
        int textStart = -1;
        for (int at = 0; at < json.length; at++) {
            byte next = json[at];
            if (textStart < 0) {
                textStart = next == '"' ? at : -1;
                size += switch (next) {
                    case '{' -> 192;
                    case '[' -> 96;
                    case ',' -> 56;
                    default -> 0;
                };
            } else {
                longestText = Math.max(longestText, at - textStart);
                textStart = next == '"' ? -1 : textStart;
                at += next == '\\' ? 1 : 0;
            }
        }
        // The parser collects a text in characters, and copies it twice.
        return size + 5L * longestText;
    }

    private static boolean isForm(HttpServletRequest request) {
        return StringUtils.startsWithIgnoreCase(request.getContentType(), MediaType.APPLICATION_FORM_URLENCODED_VALUE);
    }

    private static int kibibytes(long bytes) {
        return (int) Math.min(bytes >> 10, Integer.MAX_VALUE);
    }
}
