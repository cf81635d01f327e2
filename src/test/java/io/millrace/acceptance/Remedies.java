package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Pattern;

/** Takes from a remedy what a user would paste. */
final class Remedies {
    private Remedies() {}

    /** From those words to the last semicolon. */
    static String statement(String remedy, String firstWords) {
        assertThat(remedy).contains(firstWords).contains(";");
        return remedy.substring(remedy.indexOf(firstWords), remedy.lastIndexOf(';'));
    }

    static String aclLine(String remedy) {
        return Pattern.compile("ACL SETUSER \\S+( [~+&%-]\\S*[^\\s.,;)]| on\\b)+")
                .matcher(remedy)
                .results()
                .findFirst()
                .orElseThrow(() -> new AssertionError("No ACL line in: " + remedy))
                .group();
    }
}
