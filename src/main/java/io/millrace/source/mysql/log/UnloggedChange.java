package io.millrace.source.mysql.log;

import io.millrace.model.change.TableName;

/** Something that happened to a table's rows without an event for each. */
public record UnloggedChange(TableName table, Kind kind, String subject) {
    public enum Kind {
        /** Committed writes may be lacking. The subject is a sentence that says how. */
        MISSED,
        /** The same, because of an unknown event outside any transaction. Such events are counted by the ordinal. */
        STRAY_EVENT,
        /** Rows came or went without being written. The subject is a sentence that says how. */
        UNWRITTEN,
        /** The subject is the table where the cascade began. */
        CASCADED,
        /** The subject is the name of a column that was added or retyped. */
        REDEFINED
    }
}
