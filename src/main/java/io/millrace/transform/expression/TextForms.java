package io.millrace.transform.expression;

import io.millrace.model.change.Row;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Converts between values and the text forms that {@code docs/values.md} describes. */
final class TextForms {
    private static final Pattern DURATION_PART = Pattern.compile("([0-9]{1,18}(?:\\.[0-9]{1,9})?)(ns|us|ms|s|m|h|d)");
    private static final Map<String, Long> NANOS = Map.of(
            "ns",
            1L,
            "us",
            1_000L,
            "ms",
            1_000_000L,
            "s",
            1_000_000_000L,
            "m",
            60_000_000_000L,
            "h",
            3_600_000_000_000L,
            "d",
            86_400_000_000_000L);

    private TextForms() {}

    static Object read(ValueType type, Row row, int cell) {
        return switch (type) {
            case BOOL -> row.data()[row.start(cell)] == 't';
            case STRING -> row.text(cell);
            default -> parse(type, row.text(cell));
        };
    }

    static Object parse(ValueType type, String text) {
        try {
            return switch (type) {
                case BOOL -> truth(text);
                case INT -> Long.valueOf(text);
                case DECIMAL -> Numbers.parse(text);
                case DOUBLE -> Double.valueOf(text);
                case BYTES -> HexFormat.of().parseHex(text);
                case DATE -> Temporals.local(Temporals.parse(text)).toLocalDate();
                case DATETIME -> Temporals.local(Temporals.parse(text));
                case TIMESTAMP -> Temporals.parse(text);
                case TIME -> text.equals("24:00:00") ? LocalTime.MAX : LocalTime.parse(text);
                case DURATION -> duration(text);
                case STRING, DYN -> text;
                case LIST, MAP, JSON, NULL -> throw new IllegalArgumentException();
            };
        } catch (IllegalArgumentException | DateTimeException | ArithmeticException invalid) {
            throw new EvaluationFailure("the text is no " + type);
        }
    }

    static String write(Object value) {
        if (value instanceof String || value instanceof Long || value instanceof Boolean) {
            return value.toString();
        } else if (value instanceof BigDecimal decimal) {
            return decimal.toPlainString();
        } else if (value instanceof Double real) {
            return Numbers.text(real);
        } else if (value instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        } else if (value instanceof LocalTime time) {
            return time.equals(LocalTime.MAX) ? "24:00:00" : DateTimeFormatter.ISO_LOCAL_TIME.format(time);
        } else if (value instanceof Duration duration) {
            BigDecimal seconds =
                    BigDecimal.valueOf(duration.toSeconds()).add(BigDecimal.valueOf(duration.toNanosPart(), 9));
            return seconds.stripTrailingZeros().toPlainString() + "s";
        }
        return value instanceof List || value instanceof Map ? JsonValues.write(value) : Temporals.text(value);
    }

    private static Boolean truth(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "t", "1" -> true;
            case "false", "f", "0" -> false;
            default -> throw new IllegalArgumentException();
        };
    }

    /** Parses a duration such as {@code 1h30m}. */
    private static Duration duration(String text) {
        boolean negative = text.startsWith("-");
        Matcher part = DURATION_PART.matcher(text);
        BigDecimal nanos = BigDecimal.ZERO;
        int at = negative ? 1 : 0;
        do {
            if (!part.region(at, text.length()).lookingAt()) {
                throw new IllegalArgumentException();
            }
            nanos = nanos.add(
                    new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(NANOS.getOrDefault(part.group(2), 0L))));
            at = part.end();
        } while (at < text.length());
        return Duration.ofNanos(nanos.toBigInteger().longValueExact()).multipliedBy(negative ? -1 : 1);
    }
}
