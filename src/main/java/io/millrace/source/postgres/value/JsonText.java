package io.millrace.source.postgres.value;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.change.Bytes;

/** What array and hstore literals share on their way to JSON. */
final class JsonText {
    static final byte[] NULL = "null".getBytes(US_ASCII);

    private JsonText() {}

    static void appendString(byte[] text, int start, int end, Bytes out) {
        out.append('"');
        int plain = start;
        for (int i = start; i < end; i++) {
            byte next = text[i];
            if (next == '"' || next == '\\' || (next >= 0 && next < ' ')) {
                out.append(text, plain, i - plain).append('\\');
                appendEscape(next, out);
                plain = i + 1;
            }
        }
        out.append(text, plain, end - plain).append('"');
    }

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

    private static void appendEscape(byte character, Bytes out) {
        switch (character) {
            case '"', '\\' -> out.append(character);
            case '\n' -> out.append('n');
            case '\r' -> out.append('r');
            case '\t' -> out.append('t');
            default ->
                out.append("u00")
                        .append(Character.forDigit(character >> 4, 16))
                        .append(Character.forDigit(character & 15, 16));
        }
    }
}
