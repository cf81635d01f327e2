package io.millrace.source.postgres.value;

import static java.nio.charset.StandardCharsets.US_ASCII;

/** What array and hstore literals share on their way to JSON. */
final class QuotedText {
    static final byte[] NULL = "null".getBytes(US_ASCII);

    private QuotedText() {}

    /** The index of the quote that closes the text which begins at {@code start}. */
    static int closingQuote(byte[] text, int start) {
        int at = start;
        while (text[at] != '"') {
            at += text[at] == '\\' ? 2 : 1;
        }
        return at;
    }

    /** Removes the backslashes of a quoted text in place, and returns its new end. */
    static int unquote(byte[] text, int start, int end) {
        int to = start;
        int from = start;
        while (from < end) {
            if (text[from] == '\\') {
                from++;
            }
            text[to++] = text[from++];
        }
        return to;
    }
}
