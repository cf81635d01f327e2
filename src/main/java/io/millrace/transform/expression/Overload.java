package io.millrace.transform.expression;

import java.time.DateTimeException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The implementation of a function for one list of parameter types. With a NULL argument the result is NULL. */
record Overload(String name, ValueType result, List<Parameter<?>> parameters, Body body) {

    /** Returns an operator or a function's name as the user writes it. */
    static String shown(String name) {
        return Character.isLetter(name.charAt(0)) ? name + "()" : "'" + name.replace("_", "") + "'";
    }

    boolean mayTake(List<ValueType> types) {
        return types.size() == parameters.size()
                && IntStream.range(0, types.size())
                        .allMatch(i -> types.get(i).isDynamic()
                                || parameters.get(i).type().accepts(types.get(i)));
    }

    boolean takes(Object[] values) {
        for (int i = 0; i < values.length; i++) {
            if (!parameters.get(i).type().accepts(ValueType.ofValue(values[i]))) {
                return false;
            }
        }
        return true;
    }

    /** Prepares the arguments that are literals. The array has null for every other argument. */
    @Nullable
    Object[] prepareLiterals(List<Term> arguments) {
        @Nullable Object[] prepared = new Object[arguments.size()];
        for (int i = 0; i < prepared.length; i++) {
            Object value = arguments.get(i).isConstant() ? arguments.get(i).evaluate(new Scope()) : null;
            if (value != null && parameters.get(i).type().accepts(ValueType.ofValue(value))) {
                prepared[i] = parameters.get(i).preparation().apply(value);
            }
        }
        return prepared;
    }

    @Nullable
    Object invoke(Object[] values, @Nullable Object[] literals) {
        try {
            for (int i = 0; i < values.length; i++) {
                Object literal = literals[i];
                values[i] = literal != null
                        ? literal
                        : parameters.get(i).preparation().apply(values[i]);
            }
            return body.apply(values);
        } catch (ArithmeticException overflow) {
            throw new EvaluationFailure("the result of " + shown(name) + " is out of range");
        } catch (DateTimeException | IllegalArgumentException unfit) {
            // The exception's message is dropped, because it quotes the value.
            throw new EvaluationFailure(shown(name) + " cannot use the value that it was given");
        }
    }

    String signature() {
        return parameters.stream().map(Parameter::name).collect(Collectors.joining(", ", "(", ")"));
    }

    interface Body {
        @Nullable
        Object apply(Object[] arguments);
    }
}
