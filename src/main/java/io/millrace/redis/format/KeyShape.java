package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dk.brics.automaton.Automaton;
import dk.brics.automaton.RunAutomaton;
import java.util.function.Predicate;

/**
 * A set of keys, described as a regular language. That makes it exact whether a key is in the set, and whether two sets
 * overlap.
 */
public interface KeyShape {

    /** Returns the prefix that all the keys have. */
    String head();

    /** Returns an automaton that accepts the keys, with each byte as the character of the same number. */
    Automaton language();

    /** Returns a pattern for {@code SCAN} that matches all the keys, and perhaps others. */
    String glob();

    default boolean overlaps(KeyShape other) {
        return nested(head(), other.head())
                && !language().intersection(other.language()).isEmpty();
    }

    default boolean mayStartWith(String prefix) {
        return nested(head(), prefix)
                && !language()
                        .intersection(KeyPattern.literal(prefix).concatenate(Automaton.makeAnyString()))
                        .isEmpty();
    }

    default Predicate<byte[]> matcher() {
        RunAutomaton automaton = new RunAutomaton(language(), false);
        return key -> automaton.run(new String(key, ISO_8859_1));
    }

    private static boolean nested(String one, String other) {
        return one.startsWith(other) || other.startsWith(one);
    }
}
