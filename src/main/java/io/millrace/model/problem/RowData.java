package io.millrace.model.problem;

import java.util.regex.Pattern;

/**
 * Marks the words of a message that are, or may quote, a row's key or value. The marks travel inside the text, through
 * longer messages, the store and other replicas, to wherever it is known who reads it.
 */
public final class RowData {
    /** Unicode keeps these two for a program's internal use. */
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

    /** For the log, and for those who may read rows. */
    public static String show(String text) {
        return text.replace(OPEN, "").replace(CLOSE, "");
    }

    /** For everyone else, and for whatever is sent to another system. */
    public static String hide(String text) {
        return MARKED.matcher(text).replaceAll("<hidden>");
    }
}
