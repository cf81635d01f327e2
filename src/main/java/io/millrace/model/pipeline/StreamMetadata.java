package io.millrace.model.pipeline;

import java.util.Locale;

/** The fields that a flat stream entry has beside its columns. */
public enum StreamMetadata {
    OP,
    SNAPSHOT,
    ENTITY,
    KEY,
    KEYS,
    TS_MS,
    SOURCE_TS_MS,
    TRANSACTION,
    POSITION,
    BEFORE,
    NULLS,
    UNCHANGED;

    public String fieldName(String prefix) {
        return prefix + name().toLowerCase(Locale.ROOT);
    }
}
