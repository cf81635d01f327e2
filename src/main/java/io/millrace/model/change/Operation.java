package io.millrace.model.change;

/** What a {@link Change} did to its table. */
public enum Operation {
    INSERT,
    UPDATE,
    DELETE,
    TRUNCATE
}
