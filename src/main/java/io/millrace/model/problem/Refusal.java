package io.millrace.model.problem;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** The ways in which a user's request is turned down. */
public final class Refusal {
    public static final Problem STORE_UNREACHABLE = new Problem(
            Problem.Code.INTERNAL,
            "Millrace's store cannot be reached.",
            "Check the store's database or the data folder's disk, and try again.");

    private static final int LONGEST_QUOTE = 100;

    private Refusal() {}

    public static ProblemException invalid(String message, String remedy) {
        return invalid(message, Fix.of(remedy));
    }

    public static ProblemException invalid(String message, Fix fix) {
        return new Problem(Problem.Code.INVALID_INPUT, message, fix).exception();
    }

    public static ProblemException notFound(String message, String remedy) {
        return notFound(message, Fix.of(remedy));
    }

    public static ProblemException notFound(String message, Fix fix) {
        return new Problem(Problem.Code.NOT_FOUND, message, fix).exception();
    }

    public static ProblemException conflict(String message, String remedy) {
        return conflict(message, Fix.of(remedy));
    }

    public static ProblemException conflict(String message, Fix fix) {
        return new Problem(Problem.Code.CONFLICT, message, fix).exception();
    }

    /** A user's text for a message, cut short where it is absurdly long. */
    public static String quote(String text) {
        return "'" + shorten(text) + "'";
    }

    /** A remedy for a name that is not among the known ones: the nearest, and the choice if it is short. */
    public static String suggest(String given, Collection<String> known) {
        String guess = nearest(given, known)
                .map(name -> "Did you mean '" + name + "'? ")
                .orElse("");
        if (known.isEmpty()) {
            return "There is none to choose from; leave it out.";
        }
        return guess + "Use one of: "
                + String.join(", ", known.stream().limit(40).toList()) + (known.size() > 40 ? ", ..." : ".");
    }

    /** The known name that {@code given} most likely is a slip for, if there is a plausible one. */
    public static Optional<String> nearest(String given, Collection<String> known) {
        String typed = shorten(given).toLowerCase(Locale.ROOT);
        return known.stream()
                .filter(name -> distance(typed, name) <= Math.max(2, typed.length() / 3)
                        || (typed.length() > 2 && name.toLowerCase(Locale.ROOT).contains(typed)))
                .min(Comparator.comparingInt(name -> distance(typed, name)));
    }

    private static int distance(String typed, String name) {
        return LevenshteinDistance.getDefaultInstance().apply(typed, name.toLowerCase(Locale.ROOT));
    }

    private static String shorten(String text) {
        return text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text;
    }
}
