package io.millrace.transform.expression;

import io.millrace.model.change.MemberSelection;
import io.millrace.model.change.RowShape.Field;
import io.millrace.model.expression.SqlPredicate;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.ProblemException;
import io.millrace.transform.plugin.UserFunction;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.springframework.util.function.SingletonSupplier;

/**
 * The entry point to the expression language, with the operator's plug-in functions and hashing key. Without plug-ins,
 * the function library is built on first use.
 */
public final class ExpressionLanguage {
    /** Matches {@code row.} before a column, and a quoted text, in which that must stay. */
    private static final Pattern ROW_PREFIX = Pattern.compile("('[^']*+')|\\brow\\.");

    private final Supplier<FunctionLibrary> library;

    public ExpressionLanguage(List<UserFunction> plugins, Secret hashKey) {
        Supplier<FunctionLibrary> made = () -> library(plugins, hashKey);
        // With plug-ins the library is built now, so that a faulty one stops the start and not the first entity that is
        // saved.
        library = plugins.isEmpty() ? SingletonSupplier.of(made) : SingletonSupplier.of(made.get());
    }

    /** @throws InvalidExpression if the text is not a valid expression over these columns */
    public Program compile(String text, List<Field> columns) {
        ParsedExpression parsed;
        try {
            parsed = ParsedExpression.parse(text);
        } catch (InvalidExpression invalid) {
            throw fromSql(text, columns)
                    .map(cel -> invalid.explained("this is SQL, and an expression is in CEL", "Write it as: " + cel))
                    .orElse(invalid);
        }
        return new Compiler(parsed, columns, library.get()).program();
    }

    /** Returns the expression that says what an SQL condition says, if the text is one and its translation compiles. */
    private Optional<String> fromSql(String text, List<Field> columns) {
        try {
            String cel = SqlPredicate.toCel(
                    ROW_PREFIX.matcher(text).replaceAll("$1"),
                    columns.stream().map(Field::name).toList());
            new Compiler(ParsedExpression.parse(cel), columns, library.get()).program();
            return Optional.of(cel);
        } catch (ProblemException | InvalidExpression notSql) {
            return Optional.empty();
        }
    }

    /**
     * Returns the members of a document column that a valid expression reads. That is all of them, unless the
     * expression names each by a literal.
     */
    public static MemberSelection membersRead(String text, String column) {
        return ParsedExpression.parse(text).membersRead(column);
    }

    private static FunctionLibrary library(List<UserFunction> plugins, Secret hashKey) {
        FunctionLibrary library = new FunctionLibrary();
        NumberFunctions.addTo(library);
        TextFunctions.addTo(library);
        DateFunctions.addTo(library);
        CollectionFunctions.addTo(library);
        PrivacyFunctions.addTo(library, hashKey);
        plugins.forEach(plugin -> PluginFunctions.addTo(library, plugin));
        return library;
    }
}
