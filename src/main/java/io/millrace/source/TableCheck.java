package io.millrace.source;

import io.millrace.change.Problem;
import java.util.Set;

/** How a table compares with its {@link Baseline}. */
public sealed interface TableCheck {
    /**
     * The log has told of every row that came or went.
     *
     * @param baseline to keep in place of the old one
     * @param rewrittenColumns the ids of columns that were added or retyped since the old one, whose values therefore
     *     changed in every row without a word in the log
     */
    record Intact(Table table, Baseline baseline, Set<Integer> rewrittenColumns) implements TableCheck {}

    /** Rows came or went unlogged: the table was made again, a partition left, or it was not published for a while. */
    record ChangesMissed(String reason) implements TableCheck {}

    record Gone(Problem problem) implements TableCheck {}
}
