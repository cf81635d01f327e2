package io.millrace.transform.expression;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/**
 * One parameter of a built-in function.
 *
 * @param preparation converts an argument to {@code T}. It runs only once for a literal, so a pattern is compiled once,
 *     and is checked when the entity is saved.
 */
record Parameter<T>(String name, ValueType type, Function<Object, T> preparation) {
    static final Parameter<Object> ANY = new Parameter<>("any", ValueType.DYN, value -> value);
    static final Parameter<Boolean> BOOL = plain(ValueType.BOOL, Boolean.class);
    static final Parameter<Long> INT = plain(ValueType.INT, Long.class);
    static final Parameter<Number> DECIMAL = plain(ValueType.DECIMAL, Number.class);
    static final Parameter<Number> DOUBLE = plain(ValueType.DOUBLE, Number.class);
    static final Parameter<String> STRING = plain(ValueType.STRING, String.class);
    static final Parameter<byte[]> BYTES = plain(ValueType.BYTES, byte[].class);
    static final Parameter<Duration> DURATION = plain(ValueType.DURATION, Duration.class);
    static final Parameter<LocalTime> TIME = plain(ValueType.TIME, LocalTime.class);
    static final Parameter<LocalDateTime> DATETIME = new Parameter<>("datetime", ValueType.DATETIME, Temporals::local);
    static final Parameter<Instant> TIMESTAMP = new Parameter<>("timestamp", ValueType.TIMESTAMP, Temporals::instant);
    static final Parameter<List<?>> LIST = new Parameter<>("list", ValueType.LIST, value -> (List<?>) value);
    static final Parameter<Map<?, ?>> MAP = new Parameter<>("map", ValueType.MAP, value -> (Map<?, ?>) value);
    static final Parameter<Pattern> REGEX = new Parameter<>("regex", ValueType.STRING, text -> regex((String) text));
    static final Parameter<ZoneId> ZONE = new Parameter<>("zone", ValueType.STRING, text -> zone((String) text));
    static final Parameter<DateTimeFormatter> FORMAT =
            new Parameter<>("pattern", ValueType.STRING, text -> format((String) text));

    private static <T> Parameter<T> plain(ValueType type, Class<T> javaType) {
        return new Parameter<>(type.toString(), type, javaType::cast);
    }

    /** Casts an argument, which is safe if {@link #preparation} has returned it. */
    @SuppressWarnings("unchecked")
    T prepared(Object argument) {
        return (T) argument;
    }

    private static Pattern regex(String text) {
        if (RegexSize.isTooLarge(text)) {
            throw new EvaluationFailure("the regular expression is too large");
        }
        try {
            return Pattern.compile(text);
        } catch (PatternSyntaxException invalid) {
            throw new EvaluationFailure("the regular expression is not valid RE2: " + invalid.getDescription());
        }
    }

    private static ZoneId zone(String text) {
        try {
            return ZoneId.of(text);
        } catch (DateTimeException invalid) {
            throw new EvaluationFailure("the zone is none like 'Europe/Rome' or '+02:00'");
        }
    }

    private static DateTimeFormatter format(String text) {
        try {
            return DateTimeFormatter.ofPattern(text, Locale.ENGLISH);
        } catch (IllegalArgumentException invalid) {
            throw new EvaluationFailure("the pattern is none like 'yyyy-MM-dd HH:mm'");
        }
    }
}
