package io.millrace.change;

public enum Operation {
    INSERT,
    UPDATE,
    DELETE,
    TRUNCATE
}
