package io.millrace.source.postgres.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.util.Bytes;
import java.util.Objects;

/** Converts the server's text to Millrace's. Copies and changes both use it, so they agree byte for byte. */
public final class ValueConverter {
    private static final byte[] TRUE = "true".getBytes(US_ASCII);
    private static final byte[] FALSE = "false".getBytes(US_ASCII);
    private static final int HEX_PREFIX = "\\x".length();

    private ValueConverter() {}

    /** Appends the value between {@code start} and {@code end}, and may overwrite it. */
    public static void append(PgType type, byte[] text, int start, int end, Bytes out) {
        switch (type.dataType()) {
            case SHORT, INT, LONG, FLOAT, DOUBLE, LOCAL_TIME -> out.append(text, start, end - start);
            case STRING, BIG_DECIMAL -> {
                MoneyText money = type.money();
                if (money == null) {
                    out.append(text, start, end - start);
                } else {
                    byte[] amounts = amounts(money, text, start, end);
                    out.append(amounts, 0, amounts.length);
                }
            }
            case BOOLEAN -> out.append(text[start] == 't' ? TRUE : FALSE);
            case BYTE_ARRAY -> out.append(text, start + HEX_PREFIX, end - start - HEX_PREFIX);
            case LOCAL_DATE, LOCAL_DATE_TIME -> DateTimes.appendDateOrTimestamp(text, start, end, false, out);
            case OFFSET_DATE_TIME -> DateTimes.appendDateOrTimestamp(text, start, end, true, out);
            case OFFSET_TIME -> DateTimes.appendOffsetTime(text, start, end, out);
            case ARRAY -> LiteralToJson.appendArray(Objects.requireNonNull(type.element()), text, start, end, out);
            case MAP -> {
                if (type.hstore()) {
                    LiteralToJson.appendHstore(text, start, end, out);
                } else {
                    out.append(text, start, end - start);
                }
            }
        }
    }

    /** Latin-1 keeps every byte as it is, and the punctuation that matters here is ASCII. */
    static byte[] amounts(MoneyText money, byte[] text, int start, int end) {
        return money.toAmounts(new String(text, start, end - start, ISO_8859_1)).getBytes(ISO_8859_1);
    }
}
