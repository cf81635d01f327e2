package io.millrace.service.validation;

import io.millrace.model.change.TableName;
import io.millrace.model.problem.Refusal;
import io.millrace.source.Catalog;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.util.PatternMatchUtils;

/**
 * One table, or all whose names match.
 *
 * @param pattern whether a {@code *} in {@code name} stands for any text
 */
public record TableSelector(TableName name, boolean pattern) {
    private static final String DEFAULT_SCHEMA = "public";
    private static final int LONGEST = 300;
    private static final Pattern FORM =
            Pattern.compile("(?:(\"(?:[^\"]|\"\")+\"|[^.\"][^.]*)\\.)?(\"(?:[^\"]|\"\")+\"|[^.\"].*)", Pattern.DOTALL);

    public static TableSelector exactly(TableName name) {
        return new TableSelector(name, false);
    }

    /** Reads {@code schema.table}. Letter case counts; double quotes keep a dot or a star literal. */
    public static TableSelector parse(String text) {
        Matcher parts = FORM.matcher(text.strip());
        if (text.length() > LONGEST || text.strip().endsWith(".") || !parts.matches()) {
            throw Refusal.invalid(
                    text.isBlank() ? "'table' is missing." : "'table' cannot be " + Refusal.quote(text) + ".",
                    "Give schema.table, such as public.customers, or a pattern, such as public.*.");
        }
        String schema = parts.group(1) == null ? DEFAULT_SCHEMA : parts.group(1);
        String table = parts.group(2);
        return new TableSelector(new TableName(unquote(schema), unquote(table)), hasStar(schema) || hasStar(table));
    }

    /** The text that {@link #parse} reads as exactly that table. */
    public static String written(TableName name) {
        return quoted(name.schema()) + "." + quoted(name.name());
    }

    /** For a pattern, the names that it matches, with views and partitions. */
    List<TableName> candidates(Catalog catalog) {
        if (!pattern) {
            return List.of(name);
        }
        return catalog.schemas().stream()
                .filter(schema -> PatternMatchUtils.simpleMatch(name.schema(), schema))
                .flatMap(schema -> catalog.tables(schema).stream())
                .filter(table -> PatternMatchUtils.simpleMatch(name.name(), table.name()))
                .toList();
    }

    private static boolean hasStar(String part) {
        return !part.startsWith("\"") && part.contains("*");
    }

    private static String quoted(String part) {
        return part.matches("\\w+") ? part : '"' + part.replace("\"", "\"\"") + '"';
    }

    private static String unquote(String part) {
        return part.startsWith("\"") ? part.substring(1, part.length() - 1).replace("\"\"", "\"") : part;
    }
}
