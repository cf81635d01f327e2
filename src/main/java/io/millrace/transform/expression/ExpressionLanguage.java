package io.millrace.transform.expression;

import io.millrace.model.change.MemberSelection;
import io.millrace.model.change.RowShape.Field;
import io.millrace.model.pipeline.Secret;
import io.millrace.transform.plugin.UserFunction;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.util.function.SingletonSupplier;

/** The expression language, with the operator's functions and hashing key. It loads nothing until it is used. */
public final class ExpressionLanguage {
    private final Supplier<FunctionLibrary> library;

    public ExpressionLanguage(List<UserFunction> plugins, Secret hashKey) {
        Supplier<FunctionLibrary> made = () -> library(plugins, hashKey);
        // A faulty plug-in stops the start, not the first entity that is saved.
        library = plugins.isEmpty() ? SingletonSupplier.of(made) : SingletonSupplier.of(made.get());
    }

    /** @throws InvalidExpression if it is no expression over these columns */
    public Program compile(String text, List<Field> columns) {
        return new Compiler(ParsedExpression.parse(text), columns, library.get()).program();
    }

    /** The members of a document column that a valid expression reads; all, unless it names each by a literal. */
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
