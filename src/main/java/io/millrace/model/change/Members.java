package io.millrace.model.change;

import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Which members of a column that {@link Column#spreads()} are written, and under which names.
 *
 * @param listed the members to keep if {@code onlyListed}, and otherwise those to leave out
 */
public record Members(boolean onlyListed, Set<String> listed, Map<String, String> renames) {
    public static final Members ALL = new Members(false, Set.of(), Map.of());

    public static Members only(Set<String> names) {
        return new Members(true, names, Map.of());
    }

    public boolean has(String name) {
        return listed.contains(name) == onlyListed;
    }

    /** The members that either of the two has, without renames. */
    public Members union(Members other) {
        boolean bothList = onlyListed && other.onlyListed;
        Set<String> names = Stream.concat(listed.stream(), other.listed.stream())
                .filter(name -> (has(name) || other.has(name)) == bothList)
                .collect(Collectors.toUnmodifiableSet());
        return new Members(bothList, names, Map.of());
    }
}
