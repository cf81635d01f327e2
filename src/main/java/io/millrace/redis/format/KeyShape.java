package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dk.brics.automaton.Automaton;
import dk.brics.automaton.RunAutomaton;
import java.util.function.Predicate;

/** A set of keys. It is a regular language, so whether a key is one of them, and whether two sets share one, is exact. */
public interface KeyShape {

    /** What every key starts with. */
    String head();

    /** Over bytes, each as the character of that number. */
    Automaton language();

    /** A pattern for {@code SCAN} that every key fits, and perhaps others. */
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
