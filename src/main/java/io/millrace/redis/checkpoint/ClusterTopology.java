package io.millrace.redis.checkpoint;

import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;

/**
 * The layout of a cluster at the time when a shard's checkpoint was written.
 *
 * <p>Resharding gives a shard keys that no batch wrote there. The checkpoint's version does not cover them, and no
 * replay would restore them. A replica that has this record, however, also has every key that was moved before it.
 *
 * @param slotLayout a digest of which slots share a shard
 * @param primaries the run ids of the primaries, or their addresses where those are unknown
 */
public record ClusterTopology(long slotLayout, Set<String> primaries) {
    public static final ClusterTopology NONE = new ClusterTopology(0, Set.of());

    /**
     * Whether a shard may have failed over or restarted between this topology and the present one.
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
