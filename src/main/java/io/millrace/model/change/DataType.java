package io.millrace.model.change;

/**
 * The type of a value. A source turns every value into the one text form of its type ({@code docs/values.md}), so
 * nothing downstream knows which database it came from.
 */
public enum DataType {
    STRING,
    BOOLEAN,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    BIG_DECIMAL,
    LOCAL_DATE,
    LOCAL_TIME,
    LOCAL_DATE_TIME,
    OFFSET_TIME,
    OFFSET_DATE_TIME,
    /** The text form is lowercase hex. */
    BYTE_ARRAY,
    /** The text form is a compact JSON array. */
    ARRAY,
    /** The text form is JSON. */
    MAP
}
