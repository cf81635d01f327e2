package io.millrace.model.expression;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import io.millrace.model.problem.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Translates a simple {@code whereClause} into an expression. It never reaches the database, since the same condition must
 * judge the changes in the log.
 */
public final class SqlPredicate {
    private static final int LONGEST = 16_384;
    private static final int DEEPEST = 20;
    private static final Pattern TOKEN = Pattern.compile(
            "'(?:[^']|'')*'|\"(?:[^\"]|\"\")+\"|`[^`]+`|-?[0-9]+(?:\\.[0-9]+)?|[\\pL_][\\pL\\pN_$]*|<>|!=|<=|>=|\\S");
    private static final Pattern NUMBER = Pattern.compile("-?[0-9]+(?:\\.[0-9]+)?");
    private static final Pattern NUMBER_DATE_OR_TIME = Pattern.compile("'-?[0-9][0-9:. TZ+-]*'");
    private static final Map<String, String> OPERATORS =
            Map.of("=", "==", "<>", "!=", "!=", "!=", "<", "<", "<=", "<=", ">", ">", ">=", ">=");
    private static final Set<String> NO_COLUMNS = Set.of(
            "AND", "OR", "NOT", "NULL", "SELECT", "CASE", "CURRENT_DATE", "CURRENT_TIMESTAMP", "CURRENT_USER", "WHERE");

    private final List<String> tokens = new ArrayList<>();
    private final List<String> columns;
    private int at;
    private int depth;

    private SqlPredicate(String sql, List<String> columns) {
        this.columns = columns;
        for (Matcher token = TOKEN.matcher(sql); token.find(); ) {
            tokens.add(token.group());
        }
    }

    /** @param columns tell the letter case of a name that is not quoted */
    public static String toCel(String sql, List<String> columns) {
        if (sql.length() > LONGEST) {
            throw Refusal.invalid("'whereClause' is longer than " + LONGEST + " characters.", "Shorten it.");
        }
        SqlPredicate predicate = new SqlPredicate(sql, columns);
        predicate.take("WHERE");
        String expression = predicate.any();
        predicate.expect("");
        return expression;
    }

    private String any() {
        StringBuilder expression = new StringBuilder(all());
        while (take("OR")) {
            expression.append(" || ").append(all());
        }
        return expression.toString();
    }

    private String all() {
        StringBuilder expression = new StringBuilder(one());
        while (take("AND")) {
            expression.append(" && ").append(one());
        }
        return expression.toString();
    }

    private String one() {
        if (++depth > DEEPEST) {
            throw refusal();
        }
        String expression;
        if (take("NOT")) {
            expression = "!(" + one() + ")";
        } else if (take("(")) {
            expression = "(" + any() + ")";
            expect(")");
        } else {
            expression = test();
        }
        depth--;
        return expression;
    }

    private String test() {
        String left = operand();
        String operator = OPERATORS.get(peek());
        if (operator != null) {
            at++;
            return (operator.equals("==") || operator.equals("!="))
                    ? left + " " + operator + " " + operand()
                    : ordered(left) + " " + operator + " " + ordered(operand());
        }
        if (take("IS")) {
            String test = take("NOT") ? " != null" : " == null";
            expect("NULL");
            return left + test;
        }
        return take("NOT") ? "!(" + membership(left, true) + ")" : membership(left, false);
    }

    private String membership(String left, boolean required) {
        if (take("IN")) {
            expect("(");
            List<String> values = new ArrayList<>();
            do {
                values.add(operand());
            } while (take(","));
            expect(")");
            return left + " in " + values;
        }
        if (take("BETWEEN")) {
            String low = ordered(operand());
            expect("AND");
            return "(" + left + " >= " + low + " && " + left + " <= " + ordered(operand()) + ")";
        }
        if (take("LIKE")) {
            return CelQuoting.matchesWhole(left, likeAsRegex(text()));
        }
        if (required) {
            throw refusal();
        }
        return left;
    }

    /** The order of texts depends on the database's collation, which an expression does not have. */
    private static String ordered(String operand) {
        if (operand.startsWith("'") && !NUMBER_DATE_OR_TIME.matches(operand)) {
            throw Refusal.invalid(
                    "'whereClause' compares texts by order, which depends on the database's collation.",
                    "Write it as 'where' in the target's customProperties, which orders by code point.");
        }
        return operand;
    }

    private String operand() {
        String token = peek();
        String word = token.toUpperCase(Locale.ROOT);
        if (Set.of("DATE", "TIME", "TIMESTAMP").contains(word)
                && at + 1 < tokens.size()
                && isQuoted(tokens.get(at + 1), '\'')) {
            at++;
        }
        if (isQuoted(peek(), '\'')) {
            return CelQuoting.literal(text());
        }
        String operand;
        if (NUMBER.matches(token) || word.equals("TRUE") || word.equals("FALSE")) {
            operand = token.toLowerCase(Locale.ROOT);
        } else if (isQuoted(token, '"') || isQuoted(token, '`')) {
            operand = CelQuoting.column(unquoted(token));
        } else if (token.matches("[\\p{L}_].*") && !NO_COLUMNS.contains(word)) {
            operand = CelQuoting.column(columnNamed(token));
        } else {
            throw refusal();
        }
        at++;
        return operand;
    }

    private String columnNamed(String word) {
        String folded = word.toLowerCase(Locale.ROOT);
        return columns.contains(folded)
                ? folded
                : columns.stream().filter(word::equalsIgnoreCase).findFirst().orElse(folded);
    }

    private static String likeAsRegex(String like) {
        StringBuilder regex = new StringBuilder("(?s)");
        boolean escaped = false;
        for (int character : like.codePoints().toArray()) {
            if (!escaped && (character == '%' || character == '_')) {
                regex.append(character == '%' ? ".*" : ".");
            } else if (escaped || character != '\\') {
                regex.append(Pattern.quote(Character.toString(character)));
            }
            escaped = !escaped && character == '\\';
        }
        return regex.toString();
    }

    private String text() {
        if (!isQuoted(peek(), '\'')) {
            throw refusal();
        }
        return unquoted(tokens.get(at++));
    }

    private static boolean isQuoted(String token, char quote) {
        return token.length() > 1 && token.charAt(0) == quote;
    }

    private static String unquoted(String token) {
        String quote = token.substring(0, 1);
        return token.substring(1, token.length() - 1).replace(quote + quote, quote);
    }

    /** Empty at the end. */
    private String peek() {
        return at < tokens.size() ? tokens.get(at) : "";
    }

    private boolean take(String word) {
        boolean found = peek().equalsIgnoreCase(word);
        at += found ? 1 : 0;
        return found;
    }

    private void expect(String word) {
        if (!take(word)) {
            throw refusal();
        }
    }

    private RuntimeException refusal() {
        return Refusal.invalid(
                "'whereClause' cannot be honoured " + (peek().isEmpty() ? "at its end" : "at " + Refusal.quote(peek()))
                        + ". It must also judge changes, so it can only compare columns and literals.",
                "Keep to =, <>, <, <=, >, >=, IS NULL, IN, BETWEEN, LIKE, AND, OR and NOT, or write it as 'where' in the"
                        + " target's customProperties: see docs/expressions.md.");
    }
}
