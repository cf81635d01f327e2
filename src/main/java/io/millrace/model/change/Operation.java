package io.millrace.model.change;

public enum Operation {
    INSERT,
    UPDATE,
    DELETE,
    TRUNCATE
}
