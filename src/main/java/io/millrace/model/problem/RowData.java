package io.millrace.model.problem;

import java.util.regex.Pattern;

/**
 * Marks the words of a message that may quote a row's key or value. The marks are characters of the text, so they
 * survive longer messages and the store. An edge then shows or hides those words by the reader's role.
 */
public final class RowData {
    /** The two marks are noncharacters, which Unicode reserves for a program's internal use. */
    public static final String OPEN = "\uFDD0";

    public static final String CLOSE = "\uFDD1";
    /** A message that was cut short may have lost its closing mark. */
    private static final Pattern MARKED = Pattern.compile(OPEN + "[^" + CLOSE + "]*" + CLOSE + "?");

    private RowData() {}

    public static String mark(String words) {
        return OPEN + show(words) + CLOSE;
    }

    public static boolean isIn(String text) {
        return text.contains(OPEN);
    }

    /** Removes the marks, for the log and for readers who may see rows. */
    public static String show(String text) {
        return text.replace(OPEN, "").replace(CLOSE, "");
    }

    /** Hides the marked words, for all other readers and for whatever is sent to another system. */
    public static String hide(String text) {
        return MARKED.matcher(text).replaceAll("<hidden>");
    }
}
