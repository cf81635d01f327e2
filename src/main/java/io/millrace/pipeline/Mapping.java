package io.millrace.pipeline;

import io.millrace.change.Column;
import java.util.List;

/**
 * Which of a table's columns an entity writes, under which names, and which make its key. Columns are kept as they were
 * when the entity was saved, with their ids, so that a rename at the source does not shake them off.
 *
 * @param tableId the table that the columns' ids belong to
 * @param listed the columns to keep, or to leave out, as {@code selection} says
 * @param keys empty for a keyless table
 */
public record Mapping(long tableId, Selection selection, List<Column> listed, List<Rename> renames, List<Column> keys) {
    public Mapping {
        listed = List.copyOf(listed);
        renames = List.copyOf(renames);
        keys = List.copyOf(keys);
    }

    public enum Selection {
        ONLY_LISTED,
        ALL_BUT_LISTED
    }

    public record Rename(Column column, String to) {}
}
