package io.millrace.model.pipeline;

import com.google.common.collect.Sets;
import io.millrace.model.change.Lineage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The layouts in which a mapping with exclusions has seen a table without column ids, and the columns that it kept out
 * of each. A {@link Lineage} that passes through one of them tells exactly where those columns are now. Saving needs no
 * log for this, and a change is judged alike however late it is delivered.
 *
 * @param entries the most recently seen comes last
 */
public record KnownLayouts(List<Entry> entries) {
    static final KnownLayouts NONE = new KnownLayouts(List.of());

    private static final int MAX_ENTRIES = 64;

    /** @param excluded for each excluded name, the columns that it covered */
    public record Entry(long layout, Map<String, Set<String>> excluded, Set<String> withheld) {}

    /** Returns whether the lineage leads from a known layout without a break, whatever was excluded in it. */
    boolean knows(Lineage lineage) {
        return lineage.explainedSteps().stream()
                .anyMatch(step -> find(step.layout()).isPresent());
    }

    /** Returns whether the lineage leads from a layout in which that name was excluded, without a break. */
    boolean traces(String exclusion, Lineage lineage) {
        return lineage.explainedSteps().stream()
                .anyMatch(step -> covered(exclusion, step.layout()).isPresent());
    }

    /**
     * Returns whether the exclusion covered the column in the first such layout, or the column has had that name since.
     * What it covered before a break stays covered, and a look after the break may have added to that.
     */
    boolean covers(String exclusion, String column, Lineage lineage) {
        return covers(exclusion, column, lineage.steps()) || covers(exclusion, column, lineage.explainedSteps());
    }

    private boolean covers(String exclusion, String column, List<Lineage.Step> steps) {
        List<Lineage.Step> since = steps.stream()
                .dropWhile(step -> covered(exclusion, step.layout()).isEmpty())
                .toList();
        return since.stream().anyMatch(step -> step.nameOf(column).equals(exclusion))
                || since.stream()
                        .limit(1)
                        .anyMatch(step ->
                                covered(exclusion, step.layout()).orElseThrow().contains(step.nameOf(column)));
    }

    /** Returns the names that were excluded at the end of that lineage, which may be before the mapping was last saved. */
    Set<String> exclusionsAt(Lineage lineage) {
        return entries.stream()
                .filter(entry -> lineage.steps().stream().anyMatch(step -> step.layout() == entry.layout()))
                .reduce((earlier, later) -> later)
                .map(entry -> entry.excluded().keySet())
                .orElse(Set.of());
    }

    boolean withholds(String column, Lineage lineage) {
        return lineage.steps().stream()
                .anyMatch(step -> find(step.layout())
                        .filter(entry -> entry.withheld().contains(step.nameOf(column)))
                        .isPresent());
    }

    /** Adds the latest look. A layout that recurs keeps the columns that its exclusions covered before. */
    KnownLayouts with(Entry seen) {
        List<Entry> next = new ArrayList<>(entries);
        next.removeIf(entry -> entry.layout() == seen.layout());
        next.add(merged(seen));
        return new KnownLayouts(List.copyOf(next.subList(Math.max(0, next.size() - MAX_ENTRIES), next.size())));
    }

    /** Adds what an earlier mapping knew. Saving is the user's answer to a doubt, so nothing stays withheld. */
    KnownLayouts inheriting(KnownLayouts earlier) {
        List<Entry> next = new ArrayList<>();
        earlier.entries.stream()
                .filter(entry -> find(entry.layout()).isEmpty())
                .forEach(entry -> next.add(new Entry(entry.layout(), entry.excluded(), Set.of())));
        entries.forEach(entry ->
                next.add(new Entry(entry.layout(), earlier.merged(entry).excluded(), Set.of())));
        return new KnownLayouts(next);
    }

    private Entry merged(Entry seen) {
        Map<String, Set<String>> excluded = new HashMap<>(seen.excluded());
        excluded.replaceAll((exclusion, columns) ->
                Set.copyOf(Sets.union(columns, covered(exclusion, seen.layout()).orElse(Set.of()))));
        return new Entry(seen.layout(), excluded, seen.withheld());
    }

    private Optional<Set<String>> covered(String exclusion, long layout) {
        return find(layout).map(entry -> entry.excluded().get(exclusion));
    }

    private Optional<Entry> find(long layout) {
        return entries.stream().filter(entry -> entry.layout() == layout).findFirst();
    }
}
