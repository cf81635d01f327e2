package io.millrace.transform.expression;

import static io.millrace.transform.expression.Parameter.DATETIME;
import static io.millrace.transform.expression.Parameter.DURATION;
import static io.millrace.transform.expression.Parameter.FORMAT;
import static io.millrace.transform.expression.Parameter.INT;
import static io.millrace.transform.expression.Parameter.STRING;
import static io.millrace.transform.expression.Parameter.TIME;
import static io.millrace.transform.expression.Parameter.TIMESTAMP;
import static io.millrace.transform.expression.Parameter.ZONE;
import static java.time.ZoneOffset.UTC;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The built-in functions on dates and times. Without a zone they work in UTC. An infinite date has no year, month or
 * other part, so those are NULL.
 */
final class DateFunctions {
    private DateFunctions() {}

    static void addTo(FunctionLibrary library) {
        library.add(new Overload(
                "now", ValueType.TIMESTAMP, List.of(), none -> Instant.now().truncatedTo(ChronoUnit.MICROS)));
        library.markUnrepeatable("now");
        addConversions(library);
        addArithmetic(library);
        addParts(library);
        library.add("format", ValueType.STRING, TIMESTAMP, FORMAT, (moment, format) -> in(UTC, moment, format::format));
        library.add(
                "format",
                ValueType.STRING,
                TIMESTAMP,
                FORMAT,
                ZONE,
                (moment, format, zone) -> in(zone, moment, format::format));
        library.add("format", ValueType.STRING, TIME, FORMAT, (time, format) -> format.format(time));
    }

    private static void addConversions(FunctionLibrary library) {
        for (ValueType type :
                List.of(ValueType.DATE, ValueType.DATETIME, ValueType.TIMESTAMP, ValueType.TIME, ValueType.DURATION)) {
            library.add(type.toString(), type, STRING, text -> TextForms.parse(type, text));
        }
        library.add("timestamp", ValueType.TIMESTAMP, TIMESTAMP, moment -> moment);
        library.add(
                "timestamp",
                ValueType.TIMESTAMP,
                INT,
                seconds -> Instant.ofEpochSecond(seconds).atZone(UTC).toInstant());
        library.add(
                "timestamp",
                ValueType.TIMESTAMP,
                DATETIME,
                ZONE,
                (local, zone) -> in(
                        UTC,
                        Temporals.instant(local),
                        utc -> utc.withZoneSameLocal(zone).toInstant()));
        library.add(
                "parseTimestamp", ValueType.TIMESTAMP, STRING, FORMAT, (text, format) -> Temporals.parse(text, format));
        library.add(
                "date",
                ValueType.DATE,
                TIMESTAMP,
                moment -> Temporals.local(moment).toLocalDate());
        library.add(
                "date",
                ValueType.DATE,
                TIMESTAMP,
                ZONE,
                (moment, zone) -> in(zone, moment, ZonedDateTime::toLocalDate));
        library.add("datetime", ValueType.DATETIME, TIMESTAMP, Temporals::local);
        library.add(
                "datetime",
                ValueType.DATETIME,
                TIMESTAMP,
                ZONE,
                (moment, zone) -> in(zone, moment, ZonedDateTime::toLocalDateTime));
        inAnyZone(library, "time", ValueType.TIME, ZonedDateTime::toLocalTime);
        for (String name : List.of("int", "epochSeconds")) {
            library.add(name, ValueType.INT, TIMESTAMP, moment -> in(UTC, moment, ZonedDateTime::toEpochSecond));
        }
        library.add(
                "epochMillis",
                ValueType.INT,
                TIMESTAMP,
                moment -> Temporals.isInfinite(moment) ? null : moment.toEpochMilli());
    }

    private static void addArithmetic(FunctionLibrary library) {
        library.add(
                "_+_",
                ValueType.DATETIME,
                DATETIME,
                DURATION,
                (local, span) -> Temporals.local(plus(Temporals.instant(local), span)));
        library.add(
                "_-_",
                ValueType.DATETIME,
                DATETIME,
                DURATION,
                (local, span) -> Temporals.local(plus(Temporals.instant(local), span.negated())));
        library.add("_+_", ValueType.TIMESTAMP, TIMESTAMP, DURATION, DateFunctions::plus);
        library.add("_+_", ValueType.TIMESTAMP, DURATION, TIMESTAMP, (span, moment) -> plus(moment, span));
        library.add("_-_", ValueType.TIMESTAMP, TIMESTAMP, DURATION, (moment, span) -> plus(moment, span.negated()));
        library.add(
                "_-_",
                ValueType.DURATION,
                TIMESTAMP,
                TIMESTAMP,
                (end, start) ->
                        Temporals.isInfinite(end) || Temporals.isInfinite(start) ? null : Duration.between(start, end));
        library.add("_+_", ValueType.DURATION, DURATION, DURATION, (one, other) -> one.plus(other));
        library.add("_-_", ValueType.DURATION, DURATION, DURATION, (one, other) -> one.minus(other));
    }

    private static void addParts(FunctionLibrary library) {
        part(library, "year", ZonedDateTime::getYear);
        part(library, "month", ZonedDateTime::getMonthValue);
        part(library, "day", ZonedDateTime::getDayOfMonth);
        part(library, "weekday", moment -> moment.getDayOfWeek().getValue());
        part(library, "hour", ZonedDateTime::getHour);
        part(library, "minute", ZonedDateTime::getMinute);
        part(library, "second", ZonedDateTime::getSecond);

        // These are CEL's own names, several of which count from 0.
        part(library, "getFullYear", ZonedDateTime::getYear);
        part(library, "getMonth", moment -> moment.getMonthValue() - 1);
        part(library, "getDate", ZonedDateTime::getDayOfMonth);
        part(library, "getDayOfMonth", moment -> moment.getDayOfMonth() - 1);
        part(library, "getDayOfWeek", moment -> moment.getDayOfWeek().getValue() % 7);
        part(library, "getDayOfYear", moment -> moment.getDayOfYear() - 1);
        part(library, "getHours", ZonedDateTime::getHour);
        part(library, "getMinutes", ZonedDateTime::getMinute);
        part(library, "getSeconds", ZonedDateTime::getSecond);
        part(library, "getMilliseconds", moment -> moment.get(ChronoField.MILLI_OF_SECOND));
        library.add("getDays", ValueType.INT, DURATION, Duration::toDays);
        library.add("getHours", ValueType.INT, DURATION, Duration::toHours);
        library.add("getMinutes", ValueType.INT, DURATION, Duration::toMinutes);
        library.add("getSeconds", ValueType.INT, DURATION, Duration::toSeconds);
    }

    private static void part(FunctionLibrary library, String name, ToIntFunction<ZonedDateTime> part) {
        inAnyZone(library, name, ValueType.INT, moment -> (long) part.applyAsInt(moment));
    }

    private static void inAnyZone(
            FunctionLibrary library, String name, ValueType result, Function<ZonedDateTime, ?> function) {
        library.add(name, result, TIMESTAMP, moment -> in(UTC, moment, function));
        library.add(name, result, TIMESTAMP, ZONE, (moment, zone) -> in(zone, moment, function));
    }

    private static @Nullable Object in(ZoneId zone, Instant moment, Function<ZonedDateTime, ?> function) {
        return Temporals.isInfinite(moment) ? null : function.apply(moment.atZone(zone));
    }

    private static Instant plus(Instant moment, Duration span) {
        return Temporals.isInfinite(moment)
                ? moment
                : moment.atZone(UTC).plus(span).toInstant();
    }
}
