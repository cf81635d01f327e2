package io.millrace.source.mysql.value;

import io.millrace.util.Bytes;
import java.time.LocalDateTime;
import java.time.ZoneOffset;

/** Formats the server's binary numbers and times as the server does. */
public final class PackedValues {
    private static final int GROUP_DIGITS = 9;
    private static final int[] BYTES_FOR_DIGITS = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
    private static final int FRACTION_BITS = 24;

    private PackedValues() {}

    public static long littleEndian(byte[] in, int start, int length) {
        long value = 0;
        for (int i = start + length - 1; i >= start; i--) {
            value = value << 8 | (in[i] & 0xff);
        }
        return value;
    }

    public static long bigEndian(byte[] in, int start, int length) {
        long value = 0;
        for (int i = start; i < start + length; i++) {
            value = value << 8 | (in[i] & 0xff);
        }
        return value;
    }

    public static int decimalLength(int precision, int scale) {
        return digitsLength(precision - scale) + digitsLength(scale);
    }

    static void integer(Bytes out, byte[] in, int start, int length, boolean unsigned) {
        int unusedBits = Long.SIZE - 8 * length;
        long bits = littleEndian(in, start, length);
        long value = unsigned ? bits : bits << unusedBits >> unusedBits;
        if (value >= 0) {
            out.appendDigits(value);
        } else {
            out.append(unsigned ? Long.toUnsignedString(value) : Long.toString(value));
        }
    }

    /**
     * A DECIMAL is stored in groups of nine digits, counted from the point. The first bit is set for a positive number,
     * and a negative number has every bit inverted.
     */
    static void decimal(Bytes out, byte[] in, int start, int precision, int scale) {
        boolean negative = in[start] >= 0;
        if (negative) {
            out.append('-');
        }
        int at = start;
        boolean begun = false;
        for (int left = precision - scale; left > 0; ) {
            int digits = (left - 1) % GROUP_DIGITS + 1;
            long group = group(in, at, digits, negative, at == start);
            if (begun || group != 0) {
                ValueTexts.padded(out, group, begun ? digits : 1);
                begun = true;
            }
            at += BYTES_FOR_DIGITS[digits];
            left -= digits;
        }
        if (!begun) {
            out.append('0');
        }
        if (scale > 0) {
            out.append('.');
        }
        for (int left = scale; left > 0; left -= GROUP_DIGITS) {
            int digits = Math.min(left, GROUP_DIGITS);
            ValueTexts.padded(out, group(in, at, digits, negative, at == start), digits);
            at += BYTES_FOR_DIGITS[digits];
        }
    }

    /**
     * Reads a stored TIME or DATETIME as one signed number with the microseconds in its last 24 bits.
     *
     * @param wholeBytes how many of the bytes come before the fraction
     */
    static long packedTime(byte[] in, int start, int length, int wholeBytes) {
        long value = bigEndian(in, start, length) - (1L << (8 * length - 1));
        int fractionBits = 8 * (length - wholeBytes);
        long size = Math.abs(value);
        long packedTime = (size >> fractionBits << FRACTION_BITS)
                | micros(size & ((1L << fractionBits) - 1), length - wholeBytes);
        return value < 0 ? -packedTime : packedTime;
    }

    static void time(Bytes out, long packedTime) {
        if (packedTime < 0) {
            out.append('-');
        }
        long size = Math.abs(packedTime);
        long whole = size >> FRACTION_BITS;
        clock(out, whole >> 12, whole >> 6 & 63, whole & 63, size & ((1 << FRACTION_BITS) - 1));
    }

    static void dateTime(Bytes out, long packedTime) {
        dateOf(out, packedTime);
        time(out.append(' '), packedTime & ((1L << (FRACTION_BITS + 17)) - 1));
    }

    static void dateOf(Bytes out, long packedTime) {
        long days = packedTime >> (FRACTION_BITS + 17);
        date(out, (days >> 5) / 13, (days >> 5) % 13, days & 31);
    }

    static void date(Bytes out, long year, long month, long day) {
        ValueTexts.padded(out, year, 4).append('-');
        ValueTexts.padded(out, month, 2).append('-');
        ValueTexts.padded(out, day, 2);
    }

    /** Formats a TIMESTAMP in UTC. The number 0 is the zero date, not 1970. */
    static void timestamp(Bytes out, byte[] in, int start, int length) {
        long seconds = bigEndian(in, start, 4);
        long micros = micros(bigEndian(in, start + 4, length - 4), length - 4);
        if (seconds == 0 && micros == 0) {
            dateTime(out, 0);
            return;
        }
        LocalDateTime utc = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
        date(out, utc.getYear(), utc.getMonthValue(), utc.getDayOfMonth());
        clock(out.append(' '), utc.getHour(), utc.getMinute(), utc.toLocalTime().toSecondOfDay() % 60, micros);
    }

    private static void clock(Bytes out, long hours, long minutes, long seconds, long micros) {
        ValueTexts.padded(out, hours, 2).append(':');
        ValueTexts.padded(out, minutes, 2).append(':');
        ValueTexts.padded(out, seconds, 2).append('.');
        ValueTexts.padded(out, micros, 6);
    }

    /** Each byte of a fraction holds two more digits. */
    private static long micros(long fraction, int bytes) {
        return fraction * (bytes == 1 ? 10_000 : bytes == 2 ? 100 : 1);
    }

    private static long group(byte[] in, int at, int digits, boolean negative, boolean first) {
        int bits = 8 * BYTES_FOR_DIGITS[digits];
        long group = bigEndian(in, at, bits / 8) ^ (first ? 1L << (bits - 1) : 0);
        return negative ? ~group & ((1L << bits) - 1) : group;
    }

    private static int digitsLength(int digits) {
        return digits / GROUP_DIGITS * 4 + BYTES_FOR_DIGITS[digits % GROUP_DIGITS];
    }
}
