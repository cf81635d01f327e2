package io.millrace.journal;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import java.util.List;

/** What a {@link JournalReader} meets next. */
public sealed interface JournalEntry {
    /** Empty where only the position moved. */
    record Changes(List<Change> changes) implements JournalEntry {}

    /** The journal lacks the changes from the reader's position up to {@code end}. */
    record Gap(Position end, Cause cause) implements JournalEntry {}

    enum Cause {
        /** For their age, or to make room. */
        REMOVED,
        DAMAGED,
        /** The source no longer had them when the journal asked. */
        NEVER_READ
    }
}
