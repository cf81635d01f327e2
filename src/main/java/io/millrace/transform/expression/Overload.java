package io.millrace.transform.expression;

import java.time.DateTimeException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One function for one list of types. With a NULL argument it gives NULL. */
record Overload(String name, ValueType result, List<Parameter<?>> parameters, Body body) {

    /** An operator as the user writes it, or a function's name. */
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

    /** The arguments, each prepared now if it is a literal, and else null. */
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
            // Their messages quote the value.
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
