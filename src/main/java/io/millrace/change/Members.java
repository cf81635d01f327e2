package io.millrace.change;

import java.util.Map;
import java.util.Set;

/**
 * Which members of a column that {@link Column#spreads()} are written, and under which names.
 *
 * @param listed the members to keep if {@code onlyListed}, and otherwise those to leave out
 */
public record Members(boolean onlyListed, Set<String> listed, Map<String, String> renames) {
    public static final Members ALL = new Members(false, Set.of(), Map.of());

    public boolean has(String name) {
        return listed.contains(name) == onlyListed;
    }
}
