package io.millrace.source.binlog.event;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * A name, a keyword or a sign of a statement.
 *
 * @param keyword the text in capitals; empty if it was quoted
 */
record Word(String text, String keyword) {
    static final Word NONE = new Word("", "");

    /** Leaves out strings and comments, but not those comments that the server runs. */
    static List<Word> split(String sql) {
        List<Word> words = new ArrayList<>();
        int at = 0;
        while (at < sql.length()) {
            char first = sql.charAt(at);
            int end = at + 1;
            if (sql.startsWith("/*!", at) || sql.startsWith("/*M!", at)) {
                end = sql.indexOf('!', at) + 1;
                while (end < sql.length() && Character.isDigit(sql.charAt(end))) {
                    end++;
                }
            } else if (sql.startsWith("/*", at)) {
                end = after(sql, "*/", at + 2);
            } else if (sql.startsWith("*/", at)) {
                end++;
            } else if (first == '#'
                    || (sql.startsWith("--", at) && at + 2 < sql.length() && sql.charAt(at + 2) <= ' ')) {
                end = after(sql, "\n", at);
            } else if (first == '\'' || first == '"' || first == '`') {
                end = closingQuote(sql, at) + 1;
                // Under ANSI_QUOTES, double quotes hold a name.
                if (first != '\'') {
                    String quote = String.valueOf(first);
                    words.add(new Word(sql.substring(at + 1, end - 1).replace(quote + quote, quote), ""));
                }
            } else if (first > ' ') {
                while (isOfName(first) && end < sql.length() && isOfName(sql.charAt(end))) {
                    end++;
                }
                String text = sql.substring(at, end);
                words.add(new Word(text, text.toUpperCase(Locale.ROOT)));
            }
            at = end;
        }
        return words;
    }

    private static boolean isOfName(char character) {
        return Character.isLetterOrDigit(character) || character == '_' || character == '$' || character >= 0x80;
    }

    private static int after(String sql, String text, int from) {
        int found = sql.indexOf(text, from);
        return found < 0 ? sql.length() : found + text.length();
    }

    private static int closingQuote(String sql, int opening) {
        char quote = sql.charAt(opening);
        int at = opening + 1;
        while (at < sql.length()) {
            char next = sql.charAt(at);
            boolean doubled = next == quote && at + 1 < sql.length() && sql.charAt(at + 1) == quote;
            if (next == quote && !doubled) {
                return at;
            }
            at += doubled || (next == '\\' && quote != '`') ? 2 : 1;
        }
        return sql.length();
    }
}
