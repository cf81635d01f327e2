package io.millrace.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient.Response;
import tools.jackson.databind.JsonNode;

final class Answers {
    private Answers() {}

    /** A problem document with that status, a cause and a remedy, which between them have those words. */
    static void assertRefused(Response answer, int status, String... words) {
        assertThat(answer.status()).as(answer.call() + ": " + answer.body()).isEqualTo(status);
        assertThat(answer.headers().firstValue("Content-Type")).hasValue("application/problem+json");
        JsonNode problem = answer.json();
        assertThat(problem.required("status").asInt()).isEqualTo(status);
        String message = problem.required("message").asString();
        String remedy = problem.required("remedy").asString();
        assertThat(message).isNotBlank();
        assertThat(remedy).isNotBlank();
        for (String word : words) {
            assertThat(message + " " + remedy).contains(word);
        }
    }
}
