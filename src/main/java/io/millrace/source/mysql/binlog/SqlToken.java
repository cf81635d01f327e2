package io.millrace.source.mysql.binlog;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * A name, a keyword, a string or a punctuation mark of a statement.
 *
 * @param text the token as an identifier; empty for a string in single quotes
 * @param keyword the text in capitals; empty if it was quoted
 * @param value the token as a string literal
 */
record SqlToken(String text, String keyword, String value) {
    static final SqlToken NONE = new SqlToken("", "", "");

    private static final String ESCAPES = "0bnrtZ";
    private static final String ESCAPED = "\0\b\n\r\t\u001a";

    boolean isQuoted() {
        return keyword.isEmpty();
    }

    /** Comments are dropped, but the content of versioned comments is kept, because the server runs it. */
    static List<SqlToken> split(String sql, boolean backslashEscapes) {
        List<SqlToken> tokens = new ArrayList<>();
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
                StringBuilder value = new StringBuilder();
                end = readQuoted(sql, at, backslashEscapes && first != '`', value);
                // Under ANSI_QUOTES, double quotes hold a name.
                tokens.add(new SqlToken(first == '\'' ? "" : value.toString(), "", value.toString()));
            } else if (first > ' ') {
                while (isNameCharacter(first) && end < sql.length() && isNameCharacter(sql.charAt(end))) {
                    end++;
                }
                String text = sql.substring(at, end);
                tokens.add(new SqlToken(text, text.toUpperCase(Locale.ROOT), text));
            }
            at = end;
        }
        return tokens;
    }

    private static boolean isNameCharacter(char character) {
        return Character.isLetterOrDigit(character) || character == '_' || character == '$' || character >= 0x80;
    }

    private static int after(String sql, String text, int from) {
        int found = sql.indexOf(text, from);
        return found < 0 ? sql.length() : found + text.length();
    }

    /** Returns the index after the closing quote. */
    private static int readQuoted(String sql, int opening, boolean backslashEscapes, StringBuilder value) {
        char quote = sql.charAt(opening);
        int at = opening + 1;
        while (at < sql.length()) {
            char next = sql.charAt(at++);
            boolean hasMore = at < sql.length();
            if (next == quote && !(hasMore && sql.charAt(at) == quote)) {
                return at;
            }
            if (next == quote || (next == '\\' && backslashEscapes && hasMore)) {
                char second = sql.charAt(at++);
                value.append(second == '%' || second == '_' ? "\\" : "");
                next = ESCAPES.indexOf(second) < 0 ? second : ESCAPED.charAt(ESCAPES.indexOf(second));
            }
            value.append(next);
        }
        return at;
    }
}
