package io.millrace.transform.expression;

import static java.time.ZoneOffset.UTC;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;

/**
 * Treats dates, datetimes and timestamps as one kind of value, called a moment. A moment without a zone counts as UTC,
 * and a date as its midnight.
 */
final class Temporals {
    private static final Instant INFINITY = LocalDate.MAX.atStartOfDay().toInstant(UTC);
    private static final Instant NEGATIVE_INFINITY =
            LocalDate.MIN.atStartOfDay().toInstant(UTC);
    private static final DateTimeFormatter ANY_FORM = new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .optionalStart()
            .appendLiteral('T')
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .optionalStart()
            .parseLenient()
            .appendOffset("+HH", "Z")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    private Temporals() {}

    static boolean isMoment(Object value) {
        return value instanceof Instant || value instanceof LocalDate || value instanceof LocalDateTime;
    }

    static boolean isInfinite(Instant moment) {
        return moment.equals(INFINITY) || moment.equals(NEGATIVE_INFINITY);
    }

    static Instant instant(Object moment) {
        if (moment instanceof Instant instant) {
            return instant;
        }
        return moment instanceof String text
                ? (Instant) TextForms.parse(ValueType.TIMESTAMP, text)
                : local(moment).toInstant(UTC);
    }

    static LocalDateTime local(Object moment) {
        if (moment instanceof LocalDate date) {
            return date.atStartOfDay();
        }
        return moment instanceof LocalDateTime local ? local : LocalDateTime.ofInstant((Instant) moment, UTC);
    }

    /** Parses ISO 8601, also with a space in place of the T. The time and the offset may be left out. */
    static Instant parse(String text) {
        if (isPlain(text)) {
            LocalDate date = LocalDate.of(digits(text, 0, 4), digits(text, 5, 7), digits(text, 8, 10));
            return date.atTime(text.length() == 10 ? LocalTime.MIDNIGHT : plainTime(text))
                    .toInstant(UTC);
        }
        return switch (text) {
            case "infinity" -> INFINITY;
            case "-infinity" -> NEGATIVE_INFINITY;
            default -> parse(text.replace(' ', 'T'), ANY_FORM);
        };
    }

    static Instant parse(String text, DateTimeFormatter format) {
        TemporalAccessor parsed = format.parseBest(text, ZonedDateTime::from, LocalDateTime::from, LocalDate::from);
        return parsed instanceof ZonedDateTime zoned ? zoned.toInstant() : instant(parsed);
    }

    /**
     * Returns whether the text has the form that nearly every cell has. That form is parsed by hand, because a
     * formatter takes several times as long.
     */
    private static boolean isPlain(String text) {
        String form = "0000-00-00T00:00:00.000000000";
        int length = text.length() > 19 && text.endsWith("Z") ? text.length() - 1 : text.length();
        if ((length != 10 && length < 19) || length == 20 || length > form.length()) {
            return false;
        }
        for (int i = 0; i < length; i++) {
            char found = text.charAt(i);
            if (form.charAt(i) == '0' ? found < '0' || found > '9' : found != form.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    private static LocalTime plainTime(String text) {
        int end = text.endsWith("Z") ? text.length() - 1 : text.length();
        int nanos = 0;
        for (int i = 20; i < 29; i++) {
            nanos = 10 * nanos + (i < end ? text.charAt(i) - '0' : 0);
        }
        return LocalTime.of(digits(text, 11, 13), digits(text, 14, 16), digits(text, 17, 19), nanos);
    }

    private static int digits(String text, int from, int to) {
        return Integer.parseInt(text, from, to, 10);
    }

    static String text(Object moment) {
        Instant instant = instant(moment);
        if (isInfinite(instant)) {
            return instant.equals(INFINITY) ? "infinity" : "-infinity";
        }
        if (moment instanceof LocalDate) {
            return moment.toString();
        }
        return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(local(moment)) + (moment instanceof Instant ? "Z" : "");
    }
}
