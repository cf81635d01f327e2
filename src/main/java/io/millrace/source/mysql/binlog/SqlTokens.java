package io.millrace.source.mysql.binlog;

import io.millrace.model.change.TableName;
import java.util.ArrayList;
import java.util.List;

/** A cursor over the tokens of a statement, or of a part of one. Past the end it returns {@link SqlToken#NONE}. */
final class SqlTokens {
    private final List<SqlToken> tokens;
    private int at;

    SqlTokens(List<SqlToken> tokens) {
        this.tokens = tokens;
    }

    boolean atEnd() {
        return at >= tokens.size();
    }

    String peek() {
        return ahead(0).keyword();
    }

    SqlToken next() {
        SqlToken token = ahead(0);
        at++;
        return token;
    }

    /** Consumes the keywords if they all come next, and returns whether they did. */
    boolean accept(String... keywords) {
        for (int i = 0; i < keywords.length; i++) {
            if (!ahead(i).keyword().equals(keywords[i])) {
                return false;
            }
        }
        at += keywords.length;
        return true;
    }

    /** @param schema is used if the name is not qualified */
    TableName table(String schema) {
        String first = next().text();
        return accept(".") ? new TableName(first, next().text()) : new TableName(schema, first);
    }

    /** Consumes the parentheses that come next, and returns their content. The result is empty if none come next. */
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

    /** Consumes up to and including these keywords outside parentheses, or to the end, and returns what came before. */
    SqlTokens until(String... keywords) {
        int start = Math.min(at, tokens.size());
        for (int depth = 0; !atEnd(); depth += nesting(next())) {
            if (depth == 0 && accept(keywords)) {
                return new SqlTokens(tokens.subList(start, at - keywords.length));
            }
        }
        return new SqlTokens(tokens.subList(start, tokens.size()));
    }

    /** Consumes the rest as a comma-separated list. */
    List<SqlTokens> items() {
        List<SqlTokens> items = new ArrayList<>();
        while (!atEnd()) {
            items.add(until(","));
        }
        return items;
    }

    List<SqlToken> rest() {
        return tokens.subList(Math.min(at, tokens.size()), tokens.size());
    }

    /** Returns whether the rest has these keywords in sequence, at any depth of parentheses. */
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
