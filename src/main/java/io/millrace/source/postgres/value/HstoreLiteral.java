package io.millrace.source.postgres.value;

import io.millrace.util.Bytes;
import io.millrace.util.JsonStrings;

/** From an hstore as the server prints it, {@code "a"=>"1", "b"=>NULL}, to a JSON object. */
final class HstoreLiteral {
    private HstoreLiteral() {}

    static void appendJson(byte[] text, int start, int end, Bytes out) {
        out.append('{');
        int at = start;
        while (at < end) {
            at = appendQuoted(text, at, out) + "=>".length();
            out.append(':');
            if (text[at] == '"') {
                at = appendQuoted(text, at, out);
            } else {
                out.append(QuotedText.NULL);
                at += "NULL".length();
            }
            if (at < end) {
                out.append(',');
                at += ", ".length();
            }
        }
        out.append('}');
    }

    private static int appendQuoted(byte[] text, int opening, Bytes out) {
        int closing = QuotedText.closingQuote(text, opening + 1);
        int start = opening + 1;
        JsonStrings.string(out, text, start, QuotedText.unquote(text, start, closing) - start);
        return closing + 1;
    }
}
