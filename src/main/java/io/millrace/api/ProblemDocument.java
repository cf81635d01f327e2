package io.millrace.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.millrace.model.problem.Problem;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;

/**
 * The body of every error response. It follows RFC 9457, and has the cause again in {@code message}, where Core Hub's
 * clients look for it.
 *
 * @param detail the cause and the remedy together
 * @param statements those that the remedy has, each to be sent as one command
 */
record ProblemDocument(
        String type,
        String title,
        int status,
        String detail,
        Problem.Code errorType,
        String message,
        String remedy,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String field,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> statements) {

    static ResponseEntity<ProblemDocument> answer(HttpStatus status, Problem problem) {
        return answer(status, problem, HttpHeaders.EMPTY);
    }

    static ResponseEntity<ProblemDocument> answer(HttpStatus status, Problem problem, HttpHeaders headers) {
        return ResponseEntity.status(status)
                .headers(headers)
                .contentType(MediaType.APPLICATION_PROBLEM_JSON)
                .body(of(status, problem));
    }

    static ProblemDocument of(HttpStatus status, Problem problem) {
        return new ProblemDocument(
                "about:blank",
                status.getReasonPhrase(),
                status.value(),
                problem.describe(RestWording.INSTANCE),
                problem.code(),
                problem.message(),
                problem.fix().describe(RestWording.INSTANCE),
                problem.field(),
                problem.fix().statements());
    }
}
