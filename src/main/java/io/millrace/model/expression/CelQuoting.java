package io.millrace.model.expression;

import java.util.regex.Pattern;

/** Puts users' names and values into an expression, where they stay names and values. */
public final class CelQuoting {
    private static final Pattern PLAIN_NAME = Pattern.compile("(?!(?:in|true|false|null)$)[A-Za-z_][A-Za-z0-9_]*");

    private CelQuoting() {}

    public static String column(String name) {
        return PLAIN_NAME.matcher(name).matches() ? "row." + name : "row[" + literal(name) + "]";
    }

    /** In a comparison it takes the other side's type, so it serves for numbers and dates too. */
    public static String literal(String text) {
        return "'"
                + text.replace("\\", "\\\\")
                        .replace("'", "\\'")
                        .replace("\n", "\\n")
                        .replace("\r", "\\r") + "'";
    }

    /** Whether all of the operand's text matches. */
    public static String matchesWhole(String operand, String regex) {
        return "string(" + operand + ").matches(" + literal("^(?:" + regex + ")$") + ")";
    }
}
