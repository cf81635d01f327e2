package io.millrace.service.inspect;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.StoredValue;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row as the source has it now, and what each target has of it.
 *
 * @param row the columns that the entity reads; empty if the source has no such row
 */
public record RowLookup(String entityName, List<Cell> row, List<OnTarget> targets) {
    /** @param value null for NULL */
    public record Cell(String column, @Nullable String value) {}

    /**
     * @param storedValues of the outputs that can be read back, which appended ones and invalidations cannot
     * @param problem why this target could not be read
     */
    public record OnTarget(
            Agent target,
            boolean filteredOut,
            List<StoredValue> storedValues,
            @Nullable Problem problem) {}
}
