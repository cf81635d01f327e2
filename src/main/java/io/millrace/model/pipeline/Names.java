package io.millrace.model.pipeline;

import io.millrace.model.problem.Refusal;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.function.Predicate;

/** Ids, and the names that users give. */
public final class Names {
    private static final int LONGEST = 255;
    private static final int LONGEST_PART = 1000;
    private static final SecureRandom RANDOM = new SecureRandom();

    private Names() {}

    /** Eight lowercase hex digits. */
    public static String newId(Predicate<String> taken) {
        String id;
        do {
            id = HexFormat.of().toHexDigits(RANDOM.nextInt());
        } while (taken.test(id));
        return id;
    }

    /** For a free text, which may be empty. */
    public static String bounded(String field, String text) {
        if (text.length() > LONGEST_PART) {
            throw Refusal.invalid("'" + field + "' is too long.", "Keep it within " + LONGEST_PART + " characters.");
        }
        return text;
    }

    public static String checked(String field, String name) {
        if (name.isBlank() || name.length() > LONGEST || name.chars().anyMatch(Character::isISOControl)) {
            throw Refusal.invalid(
                    "'" + field + "' is " + (name.isBlank() ? "missing or blank." : "too long, or not on one line."),
                    "Give '" + field + "' as one line of 1 to " + LONGEST + " characters.");
        }
        return name;
    }
}
