package io.millrace.source.postgres.value;

import io.millrace.util.Bytes;
import io.millrace.util.JsonStrings;

/** From an array as the server prints it, such as {@code [0:1]={{1,NULL},{"a b",c}}}, to JSON. */
final class ArrayLiteral {
    private ArrayLiteral() {}

    static void appendJson(PgType element, byte[] text, int start, int end, Bytes out) {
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
                int quote = QuotedText.closingQuote(text, at + 1);
                appendElement(element, text, at + 1, QuotedText.unquote(text, at + 1, quote), out);
                at = quote + 1;
            } else {
                int from = at;
                while (text[at] != delimiter && text[at] != '}') {
                    at++;
                }
                if (isNull(text, from, at)) {
                    out.append(QuotedText.NULL);
                } else {
                    appendElement(element, text, from, at, out);
                }
            }
        }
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
}
