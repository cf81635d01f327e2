package io.millrace.service.inspect;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import java.math.BigInteger;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Validates the values of a row's key as a user has typed them. */
final class KeyValues {
    private static final Set<DataType> INTEGERS = Set.of(DataType.SHORT, DataType.INT, DataType.LONG);
    private static final String AS_WRITTEN = "Give each value as Millrace writes it to Redis.";

    private KeyValues() {}

    /**
     * Returns the values without surrounding spaces, except in text columns, where the spaces may belong to the key.
     */
    static List<String> checked(String entityName, List<Column> key, List<String> values) {
        if (key.isEmpty()) {
            throw Refusal.invalid(
                    Refusal.quote(entityName) + " has no key to look a row up by.", "Read the tail of its stream.");
        }
        if (values.size() != key.size()) {
            throw Refusal.invalid(
                    "The key has " + key.size() + " column(s), and " + values.size() + " value(s) were given.",
                    "Give one for each, in this order: "
                            + String.join(", ", key.stream().map(Column::name).toList()) + ".");
        }
        return IntStream.range(0, key.size())
                .mapToObj(i -> checked(key.get(i), values.get(i)))
                .toList();
    }

    /**
     * Runs the query, and reports its failure as bad input. Only the source knows all the values that a column takes,
     * and each driver refuses the others in its own way.
     */
    static <T> T reading(List<String> key, Supplier<T> query) {
        try {
            return query.get();
        } catch (RuntimeException failure) {
            if (failure instanceof ProblemException known && known.problem().code() != Problem.Code.SOURCE_ERROR) {
                throw failure;
            }
            String cause = failure instanceof ProblemException known
                    ? " " + known.problem().message()
                    : "";
            throw new Problem(
                            Problem.Code.INVALID_INPUT,
                            "The source could not look up the key " + Refusal.quote(String.join(", ", key)) + "."
                                    + cause,
                            AS_WRITTEN)
                    .exception(failure);
        }
    }

    private static String checked(Column column, String value) {
        if (!INTEGERS.contains(column.type())) {
            return column.type() == DataType.STRING && !column.sourceType().equals("uuid") ? value : value.strip();
        }
        try {
            return new BigInteger(value.strip()).toString();
        } catch (NumberFormatException notANumber) {
            throw Refusal.invalid(
                    "The column '" + column.name() + "' cannot be " + Refusal.quote(value) + ".",
                    "Give a whole number.");
        }
    }
}
