package io.millrace.model.problem;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Creates the exceptions that refuse a user's request, and helps to word them. */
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

    /** Quotes a user's text for a message, and shortens it if it is very long. */
    public static String quote(String text) {
        return "'" + shorten(text) + "'";
    }

    /** Words the remedy for an unknown name: the most similar known name, and the list of known ones. */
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

    /** Returns the known name that {@code given} is most likely a misspelling of, if any is close enough. */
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
