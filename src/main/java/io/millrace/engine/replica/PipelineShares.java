package io.millrace.engine.replica;

import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Spreads pipelines evenly over the live replicas. Each replica computes this alone from the same leases. If two
 * disagree, the lease decides, so the result need only be fair and not exact.
 */
final class PipelineShares {
    private final Map<String, Integer> counts = new TreeMap<>();

    /** @param owners the owning replica of each pipeline that has one */
    PipelineShares(Collection<String> replicas, Collection<String> owners) {
        replicas.forEach(replica -> counts.put(replica, 0));
        owners.forEach(this::count);
    }

    /**
     * Chooses the replica for one more pipeline.
     *
     * @param withJournal the live replica that has the pipeline's journal, if there is one
     */
    String assign(Optional<String> withJournal) {
        String chosen = withJournal.orElseGet(this::idlest);
        count(chosen);
        return chosen;
    }

    /** Returns whether moving one of the replica's pipelines would make the spread more even. */
    boolean hasTooMany(String replica) {
        return counts.getOrDefault(replica, 0) > counts.getOrDefault(idlest(), 0) + 1;
    }

    private String idlest() {
        return counts.entrySet().stream()
                .min(Map.Entry.comparingByValue())
                .orElseThrow()
                .getKey();
    }

    private void count(String replica) {
        counts.computeIfPresent(replica, (same, count) -> count + 1);
    }
}
