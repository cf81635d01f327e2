package io.millrace.source.mysql.value;

import io.millrace.source.mysql.value.SqlType.ValueFormat;
import io.millrace.util.Bytes;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.UUID;
import tools.jackson.core.io.NumberOutput;

/** Produces the final text of values. Queries and the binlog share this code, so that both give the same bytes. */
final class ValueTexts {
    private static final String HEX = "0123456789abcdef";
    private static final int MONTH = "0000-".length();
    private static final int DAY = "0000-00-".length();
    private static final int DATE_LENGTH = "0000-00-00".length();

    private ValueTexts() {}

    static void bytes(Bytes out, ValueFormat format, byte[] value, int start, int length) {
        if (format == ValueFormat.UUID) {
            ByteBuffer halves = ByteBuffer.wrap(value, start, length);
            out.append(new UUID(halves.getLong(), halves.getLong()).toString());
        } else if (format == ValueFormat.INET) {
            address(out, value, start, length);
        } else {
            out.reserve(2 * length);
            for (int i = start; i < start + length; i++) {
                out.append(HEX.charAt(value[i] >> 4 & 15)).append(HEX.charAt(value[i] & 15));
            }
        }
    }

    /** As in MariaDB, an IPv4 address within an IPv6 one has dots, and even a single group of zeros is left out. */
    private static void address(Bytes out, byte[] value, int start, int length) {
        int groups = length == 4 ? 0 : 8;
        int gap = 0;
        int gapLength = 0;
        for (int group = 0, run = 0; group < groups; group++) {
            run = PackedValues.bigEndian(value, start + 2 * group, 2) == 0 ? run + 1 : 0;
            if (run > gapLength) {
                gapLength = run;
                gap = group + 1 - run;
            }
        }
        boolean mapped = gapLength == 5 && gap == 0 && PackedValues.bigEndian(value, start + 10, 2) == 0xffff;
        if (groups == 0 || mapped || (gapLength == 6 && gap == 0)) {
            out.append(groups == 0 ? "" : mapped ? "::ffff:" : "::");
            for (int at = length - 4; at < length; at++) {
                out.appendDigits(value[start + at] & 0xff).append(at < length - 1 ? "." : "");
            }
            return;
        }
        for (int group = 0; group < groups; group++) {
            if (group == gap && gapLength > 0) {
                out.append(group == 0 ? "::" : ":");
                group += gapLength - 1;
            } else {
                out.append(Long.toHexString(PackedValues.bigEndian(value, start + 2 * group, 2)));
                out.append(group < groups - 1 ? ":" : "");
            }
        }
    }

    /** Rewrites the server's text of a time, which {@code out} holds from {@code start} on, in the ISO 8601 form. */
    static void finishTime(Bytes out, int start, ValueFormat format) {
        byte[] text = out.array();
        int end = out.size();
        for (int point = start; point < end; point++) {
            if (text[point] == '.') {
                while (text[end - 1] == '0') {
                    end--;
                }
                out.truncate(end == point + 1 ? point : end);
                break;
            }
        }
        boolean hasBoth = format == ValueFormat.DATETIME || format == ValueFormat.TIMESTAMP;
        if (hasBoth && !isZero(text, start + MONTH) && !isZero(text, start + DAY)) {
            text[start + DATE_LENGTH] = 'T';
            if (format == ValueFormat.TIMESTAMP) {
                out.append('Z');
            }
        }
    }

    /** The exponent appears at the same magnitudes as in PostgreSQL, so that all sources give the same text. */
    static void floatingPoint(Bytes out, double value, ValueFormat format) {
        if (value == 0 || !Double.isFinite(value)) {
            out.append(Double.toString(value).replace(".0", ""));
            return;
        }
        BigDecimal number = format == ValueFormat.FLOAT
                ? new BigDecimal(NumberOutput.toString((float) value, true)).stripTrailingZeros()
                : shortest(value);
        int exponent = exponentOf(number);
        if (exponent >= -4 && exponent < (format == ValueFormat.FLOAT ? 6 : 15)) {
            out.append(number.toPlainString());
        } else {
            out.append(number.scaleByPowerOfTen(-exponent).toPlainString()).append(exponent < 0 ? "e-" : "e+");
            padded(out, Math.abs(exponent), 2);
        }
    }

    /** Java 17's own conversion sometimes has a digit too many. */
    static BigDecimal shortest(double value) {
        return new BigDecimal(NumberOutput.toString(value, true)).stripTrailingZeros();
    }

    static int exponentOf(BigDecimal number) {
        return number.precision() - number.scale() - 1;
    }

    static Bytes padded(Bytes out, long number, int digits) {
        long limit = 1;
        for (int i = 1; i < digits; i++) {
            limit *= 10;
            if (number < limit) {
                out.append('0');
            }
        }
        return out.appendDigits(number);
    }

    private static boolean isZero(byte[] text, int at) {
        return text[at] == '0' && text[at + 1] == '0';
    }
}
