package io.millrace.api.corehub;

import io.millrace.model.expression.CelQuoting;
import io.millrace.model.problem.Refusal;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One of Core Hub's {@code fieldFunctions}: how a target column gets its value. */
record FieldFunction(long columnId, @Nullable FieldExpression expression) {

    /** @param sourceColumn the one that is mapped to the target's column, if any is */
    String toCel(Optional<String> sourceColumn) {
        FieldExpression given = expression == null ? new FieldExpression("", null, "") : expression;
        return switch (given.type()) {
            case "StaticStr" -> given.literal();
            case "StaticShort", "StaticInt", "StaticLong" -> "int(" + given.literal() + ")";
            case "StaticFloat", "StaticDouble" -> "double(" + given.literal() + ")";
            case "StaticBD" -> "decimal(" + given.literal() + ")";
            case "TsOff" -> "now()";
            case "LocalTs" -> "datetime(now())";
            case "LocalDate" -> "date(now())";
            case "Date2Str" ->
                CelQuoting.column(sourceColumn
                                .filter(column -> !given.pattern().isEmpty())
                                .orElseThrow(() -> Refusal.invalid(
                                        "A Date2Str field function has no 'pattern', or no column to format.",
                                        "Give the pattern, and map a source column to its target column.")))
                        + ".format(" + CelQuoting.literal(given.pattern()) + ")";
            default ->
                throw Refusal.invalid(
                        "'fieldFunctions' has the type " + Refusal.quote(given.type()) + ", which is not supported.",
                        "Write it as an expression under 'computed' in customProperties: see docs/expressions.md.");
        };
    }

    record FieldExpression(String type, @Nullable Object staticValue, String pattern) {
        String literal() {
            if (staticValue instanceof String || staticValue instanceof Number) {
                return CelQuoting.literal(staticValue.toString());
            }
            throw Refusal.invalid("A " + type + " field function has no 'staticValue'.", "Give it a text or a number.");
        }
    }
}
