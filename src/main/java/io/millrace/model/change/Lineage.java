package io.millrace.model.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * The layouts that a table has had, and the name that each of its present columns had in them. A source whose columns
 * have no ids works it out from the DDL in its log. It starts anew after a change that the log does not explain.
 *
 * @param steps oldest first; the last one is the present layout
 */
public record Lineage(List<Step> steps) {
    /** The catalogue shows a layout that the log has not reached yet, so its lineage will be known later. */
    public static final Lineage PENDING = new Lineage(List.of());

    /** This former name marks a column that did not exist yet. */
    public static final String ABSENT = "";

    private static final int MAX_STEPS = 64;

    /**
     * @param layout a digest of the names and types of all the table's columns, in their order
     * @param formerNames the name that each column had in this layout, by its present name, if the two differ
     */
    public record Step(long layout, Map<String, String> formerNames) {
        public String nameOf(String column) {
            return formerNames.getOrDefault(column, column);
        }
    }

    /** Returns the lineage of a table that has these columns and no known past. */
    public static Lineage startingAt(List<Column> columns) {
        List<String> layout = columns.stream()
                .map(column -> column.name() + " " + column.type().name())
                .toList();
        long digest = UUID.nameUUIDFromBytes(String.join("\0", layout).getBytes(UTF_8))
                .getMostSignificantBits();
        return new Lineage(List.of(new Step(digest, Map.of())));
    }

    /** Returns the digest of the present layout. */
    public long layout() {
        return steps.get(steps.size() - 1).layout();
    }

    /**
     * Returns the lineage after a statement that leaves the table with these columns.
     *
     * @param origins the name that each renamed or added column had before the statement
     */
    public Lineage then(List<Column> columns, Map<String, String> origins) {
        List<Step> next = new ArrayList<>();
        for (Step step : steps.subList(Math.max(0, steps.size() + 1 - MAX_STEPS), steps.size())) {
            Map<String, String> formerNames = new HashMap<>();
            for (Column column : columns) {
                String former = step.nameOf(origins.getOrDefault(column.name(), column.name()));
                if (!former.equals(column.name())) {
                    formerNames.put(column.name(), former);
                }
            }
            next.add(new Step(step.layout(), formerNames));
        }
        next.addAll(startingAt(columns).steps());
        return new Lineage(next);
    }

    /** Returns whether the column had another name when the table had that layout. */
    public boolean renamedSince(long layout, String column) {
        return steps.stream()
                .filter(step -> step.layout() == layout)
                .map(step -> step.nameOf(column))
                .anyMatch(former -> !former.equals(column) && !former.equals(ABSENT));
    }
}
