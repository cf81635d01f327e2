package io.millrace.redis.checkpoint;

import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;

/**
 * A cluster as it was when a shard's checkpoint was written. Resharding brings a shard keys that no batch wrote there, so
 * the stamp does not speak for them, and no replay brings them back. But a replica that has this note has all that was
 * moved before it.
 *
 * @param slotLayout a digest of which slots share a shard
 * @param primaries the server processes
 */
public record ClusterTopology(long slotLayout, Set<String> primaries) {
    /** Of a checkpoint that needs none. */
    public static final ClusterTopology NONE = new ClusterTopology(0, Set.of());

    /**
     * Whether a shard may have failed over or restarted since.
     *
     * @param promoted those of the present primaries that were replicas once
     */
    public boolean hasSuccessorIn(ClusterTopology now, Set<String> promoted) {
        boolean someLeft = !now.primaries.containsAll(primaries);
        return !equals(NONE)
                && now.primaries.stream()
                        .anyMatch(primary -> !primaries.contains(primary) && (someLeft || promoted.contains(primary)));
    }

    static ClusterTopology parse(String text) {
        String[] words = text.split(" ");
        return text.isEmpty()
                ? NONE
                : new ClusterTopology(
                        Long.parseLong(words[0]),
                        Set.copyOf(Arrays.asList(words).subList(1, words.length)));
    }

    @Override
    public String toString() {
        return slotLayout + " " + String.join(" ", new TreeSet<>(primaries));
    }
}
