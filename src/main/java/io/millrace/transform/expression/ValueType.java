package io.millrace.transform.expression;

import io.millrace.model.change.DataType;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The type of an expression. A value of any type may be NULL, which is Java's null. */
enum ValueType {
    BOOL(Boolean.class, DataType.BOOLEAN),
    INT(Long.class, DataType.LONG),
    /** NaN and the infinities are {@code Double}s. */
    DECIMAL(BigDecimal.class, DataType.BIG_DECIMAL),
    DOUBLE(Double.class, DataType.DOUBLE),
    STRING(String.class, DataType.STRING),
    BYTES(byte[].class, DataType.BYTE_ARRAY),
    DATE(LocalDate.class, DataType.LOCAL_DATE),
    DATETIME(LocalDateTime.class, DataType.LOCAL_DATE_TIME),
    TIMESTAMP(Instant.class, DataType.OFFSET_DATE_TIME),
    TIME(LocalTime.class, DataType.LOCAL_TIME),
    DURATION(Duration.class, DataType.STRING),
    LIST(List.class, DataType.ARRAY),
    MAP(Map.class, DataType.MAP),
    /** A value whose type is known only for each row, and which is written as JSON. */
    JSON(Object.class, DataType.MAP),
    /**
     * A value whose type is known only for each row, and which is written as text: a part of a document or an array.
     */
    DYN(Object.class, DataType.STRING),
    /** The literal {@code null}. */
    NULL(Void.class, DataType.STRING);

    private static final ValueType[] ALL = values();

    final Class<?> javaType;
    final DataType dataType;

    ValueType(Class<?> javaType, DataType dataType) {
        this.javaType = javaType;
        this.dataType = dataType;
    }

    static ValueType of(DataType type) {
        return switch (type) {
            case STRING, OFFSET_TIME -> STRING;
            case BOOLEAN -> BOOL;
            case SHORT, INT, LONG -> INT;
            case FLOAT, DOUBLE -> DOUBLE;
            case BIG_DECIMAL -> DECIMAL;
            case LOCAL_DATE -> DATE;
            case LOCAL_TIME -> TIME;
            case LOCAL_DATE_TIME -> DATETIME;
            case OFFSET_DATE_TIME -> TIMESTAMP;
            case BYTE_ARRAY -> BYTES;
            case ARRAY -> LIST;
            case MAP -> JSON;
        };
    }

    static ValueType ofValue(Object value) {
        for (ValueType type : ALL) {
            if (type.javaType.isInstance(value)) {
                return type;
            }
        }
        return DYN;
    }

    boolean isDynamic() {
        return this == JSON || this == DYN;
    }

    boolean isNumber() {
        return this == INT || this == DECIMAL || this == DOUBLE;
    }

    boolean isMoment() {
        return this == DATE || this == DATETIME || this == TIMESTAMP;
    }

    /**
     * Returns whether a value of the other type can stand for one of this type, as an int can for a decimal, or a date
     * for a timestamp.
     */
    boolean accepts(ValueType other) {
        boolean sameFamily = (isNumber() && other.isNumber()) || (isMoment() && other.isMoment());
        return this == other || other == NULL || isDynamic() || (sameFamily && compareTo(other) > 0);
    }

    /** Returns the type that can hold the values of both types, if there is one. */
    Optional<ValueType> common(ValueType other) {
        return accepts(other) ? Optional.of(this) : Optional.of(other).filter(type -> type.accepts(this));
    }

    /** Converts a value that this type {@link #accepts} to this type's Java class. */
    Object widen(Object value) {
        return switch (this) {
            case DECIMAL -> value instanceof Long whole ? BigDecimal.valueOf(whole) : value;
            case DOUBLE -> ((Number) value).doubleValue();
            case DATETIME -> Temporals.local(value);
            case TIMESTAMP -> Temporals.instant(value);
            default -> value;
        };
    }

    String withArticle() {
        return (this == INT ? "an " : "a ") + this;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
