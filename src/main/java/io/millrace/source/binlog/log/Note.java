package io.millrace.source.binlog.log;

import io.millrace.change.TableName;

/** Something that happened to a table's rows without an event for each. */
public record Note(TableName table, Kind kind, String subject) {
    public enum Kind {
        /** The subject is a sentence that says how. */
        MISSED,
        /** The subject is the table where the cascade began. */
        CASCADED,
        /** The subject may be the name of a column that was added or retyped. */
        REDEFINED
    }
}
