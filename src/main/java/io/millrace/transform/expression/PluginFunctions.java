package io.millrace.transform.expression;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.transform.plugin.UserFunction;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Adds an operator's {@link UserFunction} to the function library. */
final class PluginFunctions {
    private PluginFunctions() {}

    static void addTo(FunctionLibrary library, UserFunction function) {
        String name = function.name();
        if (!name.matches("[A-Za-z][A-Za-z0-9_]*") || library.has(name)) {
            throw unusable(function, "is named '" + name + "', which is taken or is no identifier", "Rename it.");
        }
        ValueType result = type(function, function.resultType());
        List<Parameter<?>> parameters = function.parameterTypes().stream()
                .map(javaType -> type(function, javaType))
                .<Parameter<?>>map(type -> new Parameter<>(type.toString(), type, type::widen))
                .toList();
        library.add(new Overload(name, result, parameters, arguments -> call(function, arguments)));
        if (!function.isRepeatable()) {
            library.markUnrepeatable(name);
        }
    }

    private static @Nullable Object call(UserFunction function, Object[] arguments) {
        Object value;
        try {
            value = function.apply(List.of(arguments));
        } catch (Exception | LinkageError | StackOverflowError | AssertionError failure) {
            // The exception's message is dropped, because it may quote a column that the entity keeps out of Redis.
            throw new EvaluationFailure(
                    function.name() + "() threw " + failure.getClass().getName());
        }
        if (value != null && !function.resultType().isInstance(value)) {
            throw new EvaluationFailure(
                    function.name() + "() returned a " + value.getClass().getSimpleName() + ", not a "
                            + function.resultType().getSimpleName());
        }
        return value;
    }

    private static ValueType type(UserFunction function, Class<?> javaType) {
        return Arrays.stream(ValueType.values())
                .filter(type -> type.compareTo(ValueType.LIST) < 0 && type.javaType == javaType)
                .findFirst()
                .orElseThrow(() -> unusable(
                        function, "uses the type " + javaType.getName(), "Keep to the types in docs/expressions.md."));
    }

    private static ProblemException unusable(UserFunction function, String cause, String remedy) {
        return new Problem(
                        Problem.Code.INVALID_INPUT,
                        "The plug-in " + function.getClass().getName() + " " + cause + ".",
                        remedy)
                .exception();
    }
}
