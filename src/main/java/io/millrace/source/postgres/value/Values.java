package io.millrace.source.postgres.value;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.change.Bytes;
import java.util.Objects;

/** The one converter from the server's text to Millrace's, which makes copies and changes agree byte for byte. */
public final class Values {
    private static final byte[] TRUE = "true".getBytes(US_ASCII);
    private static final byte[] FALSE = "false".getBytes(US_ASCII);
    private static final int HEX_PREFIX = "\\x".length();

    private Values() {}

    /** Appends the value between {@code start} and {@code end}, and may overwrite it. */
    public static void append(PgType type, byte[] text, int start, int end, Bytes out) {
        switch (type.dataType()) {
            case STRING, SHORT, INT, LONG, FLOAT, DOUBLE, BIG_DECIMAL, LOCAL_TIME ->
                out.append(text, start, end - start);
            case BOOLEAN -> out.append(text[start] == 't' ? TRUE : FALSE);
            case BYTE_ARRAY -> out.append(text, start + HEX_PREFIX, end - start - HEX_PREFIX);
            case LOCAL_DATE, LOCAL_DATE_TIME -> DateTimes.appendDated(text, start, end, false, out);
            case OFFSET_DATE_TIME -> DateTimes.appendDated(text, start, end, true, out);
            case OFFSET_TIME -> DateTimes.appendOffsetTime(text, start, end, out);
            case ARRAY -> ArrayLiteral.appendJson(Objects.requireNonNull(type.element()), text, start, end, out);
            case MAP -> {
                if (type.hstore()) {
                    HstoreLiteral.appendJson(text, start, end, out);
                } else {
                    out.append(text, start, end - start);
                }
            }
        }
    }
}
