package io.millrace.source.mysql.value;

/** How a column's values become text. */
public enum ValueFormat {
    INTEGER,
    DECIMAL,
    FLOAT,
    DOUBLE,
    YEAR,
    BIT,
    DATE,
    TIME,
    DATETIME,
    TIMESTAMP,
    TEXT,
    ENUM,
    SET,
    JSON,
    BINARY,
    UUID,
    INET
}
