package io.millrace.source.postgres.value;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.util.Bytes;
import io.millrace.util.JsonStrings;

/** Converts the literals of arrays and hstores to JSON. It unescapes them in place, and so overwrites its input. */
final class LiteralToJson {

    private static final byte[] NULL = "null".getBytes(US_ASCII);

    private LiteralToJson() {}

    /** Converts an array as the server prints it, such as {@code [0:1]={{1,NULL},{"a b",c}}}. */
    static void appendArray(PgType element, byte[] text, int start, int end, Bytes out) {
        int at = start;
        // JSON has no place for bounds.
        while (text[at] != '{') {
            at++;
        }
        char delimiter = element.delimiter();
        while (at < end) {
            byte next = text[at];
            if (next == '{' || next == '}' || next == delimiter) {
                out.append(next == '{' ? '[' : next == '}' ? ']' : ',');
                at++;
            } else if (next == '"') {
                int quote = closingQuote(text, at + 1);
                appendElement(element, text, at + 1, unquote(text, at + 1, quote), out);
                at = quote + 1;
            } else {
                int from = at;
                while (text[at] != delimiter && text[at] != '}') {
                    at++;
                }
                if (isNull(text, from, at)) {
                    out.append(NULL);
                } else {
                    appendElement(element, text, from, at, out);
                }
            }
        }
    }

    /** Converts an hstore as the server prints it, such as {@code "a"=>"1", "b"=>NULL}. */
    static void appendHstore(byte[] text, int start, int end, Bytes out) {
        out.append('{');
        int at = start;
        while (at < end) {
            at = appendQuoted(text, at, out) + "=>".length();
            out.append(':');
            if (text[at] == '"') {
                at = appendQuoted(text, at, out);
            } else {
                out.append(NULL);
                at += "NULL".length();
            }
            if (at < end) {
                out.append(',');
                at += ", ".length();
            }
        }
        out.append('}');
    }

    private static void appendElement(PgType type, byte[] text, int start, int end, Bytes out) {
        switch (type.dataType()) {
            case BOOLEAN, SHORT, INT, LONG, ARRAY, MAP -> ValueConverter.append(type, text, start, end, out);
            case STRING -> {
                MoneyText money = type.money();
                if (money == null) {
                    JsonStrings.string(out, text, start, end - start);
                } else {
                    byte[] amounts = ValueConverter.amounts(money, text, start, end);
                    JsonStrings.string(out, amounts, 0, amounts.length);
                }
            }
            case FLOAT, DOUBLE -> {
                boolean finite = text[end - 1] <= '9';
                if (finite) {
                    out.append(text, start, end - start);
                } else {
                    JsonStrings.string(out, text, start, end - start);
                }
            }
            case BIG_DECIMAL, BYTE_ARRAY, LOCAL_DATE, LOCAL_TIME, LOCAL_DATE_TIME, OFFSET_TIME, OFFSET_DATE_TIME -> {
                ValueConverter.append(type, text, start, end, out.append('"'));
                out.append('"');
            }
        }
    }

    private static boolean isNull(byte[] text, int start, int end) {
        return end - start == 4
                && text[start] == 'N'
                && text[start + 1] == 'U'
                && text[start + 2] == 'L'
                && text[start + 3] == 'L';
    }

    private static int appendQuoted(byte[] text, int opening, Bytes out) {
        int closing = closingQuote(text, opening + 1);
        int start = opening + 1;
        JsonStrings.string(out, text, start, unquote(text, start, closing) - start);
        return closing + 1;
    }

    /** Returns the index of the quote that closes the text which begins at {@code start}. */
    private static int closingQuote(byte[] text, int start) {
        int at = start;
        while (text[at] != '"') {
            at += text[at] == '\\' ? 2 : 1;
        }
        return at;
    }

    /** Removes the backslashes of a quoted text in place, and returns its new end. */
    private static int unquote(byte[] text, int start, int end) {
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
