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
public record MemberSelection(boolean onlyListed, Set<String> listed, Map<String, String> renames) {
    public static final MemberSelection ALL = new MemberSelection(false, Set.of(), Map.of());

    public static MemberSelection only(Set<String> names) {
        return new MemberSelection(true, names, Map.of());
    }

    public boolean has(String name) {
        return listed.contains(name) == onlyListed;
    }

    /** Returns the members that either selection has, without renames. */
    public MemberSelection union(MemberSelection other) {
        boolean bothList = onlyListed && other.onlyListed;
        Set<String> names = Stream.concat(listed.stream(), other.listed.stream())
                .filter(name -> (has(name) || other.has(name)) == bothList)
                .collect(Collectors.toUnmodifiableSet());
        return new MemberSelection(bothList, names, Map.of());
    }
}
