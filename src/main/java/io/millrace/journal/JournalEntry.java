package io.millrace.journal;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import java.util.List;

/** What a {@link JournalReader} reads next: some changes, or a gap. */
public sealed interface JournalEntry {
    /** The changes of one frame. The list is empty if only the position moved. */
    record Changes(List<Change> changes) implements JournalEntry {}

    /** The journal lacks the changes from the reader's position up to {@code end}. */
    record Gap(Position end, Cause cause) implements JournalEntry {}

    enum Cause {
        /** The segments were deleted because of their age, or to make room. */
        REMOVED,
        DAMAGED,
        /** The source no longer had the changes when capture asked for them. */
        NEVER_READ
    }
}
