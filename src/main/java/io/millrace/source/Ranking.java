package io.millrace.source;

import io.millrace.model.change.DataType;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.function.Function;

/** Turns the texts of one column into numbers that sort as the database sorts the values. */
@FunctionalInterface
public interface Ranking {
    Ranking INTEGER = parsing(BigInteger::new);

    /** Ranks values of one length that sort by their bytes, such as PostgreSQL's UUIDs. */
    Ranking HEX = parsing(text -> new BigInteger(text.replace("-", ""), 16));

    /** Returns nothing for a value whose place is not certain, such as a zero date or {@code infinity}. */
    Optional<BigInteger> rankOf(String text);

    /** Returns nothing unless the type is a date or a time whose text shows its order. */
    static Optional<Ranking> ofTime(DataType type) {
        return switch (type) {
            case LOCAL_DATE ->
                Optional.of(parsing(text -> rank(LocalDate.parse(text).atStartOfDay())));
            case LOCAL_TIME ->
                Optional.of(
                        parsing(text -> BigInteger.valueOf(LocalTime.parse(text).toNanoOfDay())));
            case LOCAL_DATE_TIME -> Optional.of(parsing(text -> rank(LocalDateTime.parse(text))));
            case OFFSET_DATE_TIME ->
                Optional.of(parsing(text ->
                        rank(LocalDateTime.ofInstant(OffsetDateTime.parse(text).toInstant(), ZoneOffset.UTC))));
            default -> Optional.empty();
        };
    }

    private static BigInteger rank(LocalDateTime time) {
        if (time.getYear() < 1 || time.getYear() > 9999) {
            throw new DateTimeException("A database does not read ISO-8601's form of this year.");
        }
        return BigInteger.valueOf(time.toLocalDate().toEpochDay())
                .shiftLeft(Long.SIZE)
                .add(BigInteger.valueOf(time.toLocalTime().toNanoOfDay()));
    }

    private static Ranking parsing(Function<String, BigInteger> parser) {
        return text -> {
            try {
                return Optional.of(parser.apply(text));
            } catch (NumberFormatException | DateTimeException unranked) {
                return Optional.empty();
            }
        };
    }
}
