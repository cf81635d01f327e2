package io.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

/** Takes from a remedy what a user would paste. */
final class Remedies {
    private Remedies() {}

    /** From those words to the last semicolon. */
    static String statement(String remedy, String firstWords) {
        assertThat(remedy).contains(firstWords).contains(";");
        return remedy.substring(remedy.indexOf(firstWords), remedy.lastIndexOf(';'));
    }

    static String aclLine(String remedy) {
        assertThat(remedy).contains("`ACL SETUSER");
        int start = remedy.indexOf("ACL SETUSER");
        return remedy.substring(start, remedy.indexOf('`', start));
    }
}
