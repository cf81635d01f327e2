package io.millrace.service.spec;

import io.millrace.model.change.TableName;
import io.millrace.model.problem.Refusal;
import io.millrace.source.Catalog;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.util.PatternMatchUtils;

/**
 * The {@code table} of an entity: one table, or all whose names match a pattern.
 *
 * @param pattern whether a {@code *} in {@code name} stands for any text
 */
public record TableSelector(TableName name, boolean pattern) {
    private static final String DEFAULT_SCHEMA = "public";
    private static final int LONGEST = 300;
    private static final Pattern FORM =
            Pattern.compile("(?:(\"(?:[^\"]|\"\")+\"|[^.\"][^.]*)\\.)?(\"(?:[^\"]|\"\")+\"|[^.\"].*)", Pattern.DOTALL);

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

    /** Returns the text that {@link #parse} reads as exactly that table. */
    public static String written(TableName name) {
        return quoted(name.schema()) + "." + quoted(name.name());
    }

    /** Puts the schema in front of a table or a pattern that names none. */
    public static String qualified(String text, String schema) {
        Matcher parts = FORM.matcher(text.strip());
        return parts.matches() && parts.group(1) == null ? quoted(schema) + "." + text.strip() : text;
    }

    /** Returns the table's name, or for a pattern the names that it matches, including views and partitions. */
    public List<TableName> candidates(Catalog catalog) {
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
