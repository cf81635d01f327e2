package io.millrace.source.postgres.value;

import io.millrace.util.Bytes;
import java.util.Locale;

/** Converts PostgreSQL's ISO style, in UTC, to ISO-8601. The server already omits a fraction's trailing zeros. */
final class DateTimes {
    private static final int YEAR_DIGITS = 4;
    private static final int MONTH_AND_DAY = "-01-01".length();
    private static final int ERA = " BC".length();
    private static final int HOUR_OFFSET = "+00".length();

    private DateTimes() {}

    static void appendDateOrTimestamp(byte[] text, int start, int end, boolean inUtc, Bytes out) {
        boolean infinite = text[end - 1] == 'y';
        if (infinite) {
            out.append(text, start, end - start);
            return;
        }
        boolean beforeChrist = text[end - 1] == 'C';
        int stop = end - (beforeChrist ? ERA : 0) - (inUtc ? HOUR_OFFSET : 0);
        int yearEnd = start + YEAR_DIGITS;
        while (text[yearEnd] != '-') {
            yearEnd++;
        }
        if (yearEnd + MONTH_AND_DAY < stop) {
            text[yearEnd + MONTH_AND_DAY] = 'T';
        }
        int from = start;
        if (beforeChrist) {
            appendYearBeforeChrist(text, start, yearEnd, out);
            from = yearEnd;
        } else if (yearEnd - start > YEAR_DIGITS) {
            out.append('+');
        }
        out.append(text, from, stop - from);
        if (inUtc) {
            out.append('Z');
        }
    }

    static void appendOffsetTime(byte[] text, int start, int end, Bytes out) {
        boolean wholeHours = text[end - HOUR_OFFSET] != ':';
        if (wholeHours && text[end - 2] == '0' && text[end - 1] == '0') {
            out.append(text, start, end - start - HOUR_OFFSET).append('Z');
            return;
        }
        out.append(text, start, end - start);
        if (wholeHours) {
            out.append(':').append('0').append('0');
        }
    }

    /** ISO-8601 has a year 0, which is 1 BC. */
    private static void appendYearBeforeChrist(byte[] text, int start, int end, Bytes out) {
        int year = 0;
        for (int i = start; i < end; i++) {
            year = year * 10 + text[i] - '0';
        }
        out.append(String.format(Locale.ROOT, year == 1 ? "%04d" : "-%04d", year - 1));
    }
}
