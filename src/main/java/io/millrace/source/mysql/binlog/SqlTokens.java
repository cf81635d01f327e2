package io.millrace.source.mysql.binlog;

import io.millrace.model.change.TableName;
import java.util.ArrayList;
import java.util.List;

/** A part of a statement, which is read from left to right. Beyond its end there is only {@link SqlToken#NONE}. */
final class SqlTokens {
    private final List<SqlToken> tokens;
    private int at;

    SqlTokens(List<SqlToken> tokens) {
        this.tokens = tokens;
    }

    boolean atEnd() {
        return at >= tokens.size();
    }

    /** The keyword that comes next. */
    String peek() {
        return ahead(0).keyword();
    }

    SqlToken next() {
        SqlToken token = ahead(0);
        at++;
        return token;
    }

    /** Passes over those keywords if they all come next, and says whether they did. */
    boolean accept(String... keywords) {
        for (int i = 0; i < keywords.length; i++) {
            if (!ahead(i).keyword().equals(keywords[i])) {
                return false;
            }
        }
        at += keywords.length;
        return true;
    }

    /** @param schema for a name that has none */
    TableName table(String schema) {
        String first = next().text();
        return accept(".") ? new TableName(first, next().text()) : new TableName(schema, first);
    }

    /** Reads what is between the parentheses that come next. It is empty if none do. */
    SqlTokens group() {
        if (!accept("(")) {
            return new SqlTokens(List.of());
        }
        int start = at;
        for (int depth = 1; depth > 0 && !atEnd(); ) {
            depth += nesting(next());
        }
        return new SqlTokens(tokens.subList(start, Math.max(start, at - 1)));
    }

    /** Reads up to those keywords outside parentheses, or else to the end. */
    SqlTokens until(String... keywords) {
        int start = Math.min(at, tokens.size());
        for (int depth = 0; !atEnd(); depth += nesting(next())) {
            if (depth == 0 && accept(keywords)) {
                return new SqlTokens(tokens.subList(start, at - keywords.length));
            }
        }
        return new SqlTokens(tokens.subList(start, tokens.size()));
    }

    /** Reads the rest as a list with commas. */
    List<SqlTokens> items() {
        List<SqlTokens> items = new ArrayList<>();
        while (!atEnd()) {
            items.add(until(","));
        }
        return items;
    }

    /** What has not been read yet. */
    List<SqlToken> rest() {
        return tokens.subList(Math.min(at, tokens.size()), tokens.size());
    }

    /** Whether the rest has those keywords in a row, at any depth. */
    boolean has(String... keywords) {
        SqlTokens search = new SqlTokens(rest());
        while (!search.atEnd()) {
            if (search.accept(keywords)) {
                return true;
            }
            search.next();
        }
        return false;
    }

    private SqlToken ahead(int distance) {
        return at + distance < tokens.size() ? tokens.get(at + distance) : SqlToken.NONE;
    }

    private static int nesting(SqlToken token) {
        return token.keyword().equals("(") ? 1 : token.keyword().equals(")") ? -1 : 0;
    }
}
