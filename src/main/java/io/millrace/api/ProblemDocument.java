package io.millrace.api;

import io.millrace.model.problem.Problem;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;

/**
 * Every error's body: RFC 9457, with the cause again in {@code message}, where Core Hub's clients look for it.
 *
 * @param detail the cause and the remedy together
 */
record ProblemDocument(
        String type, String title, int status, String detail, Problem.Code errorType, String message, String remedy) {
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
                problem.toString(),
                problem.code(),
                problem.message(),
                problem.remedy());
    }
}
