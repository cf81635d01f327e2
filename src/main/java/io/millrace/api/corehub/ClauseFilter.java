package io.millrace.api.corehub;

import io.millrace.model.expression.CelQuoting;
import io.millrace.model.problem.Refusal;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Core Hub's {@code filter}: clauses that must all hold. */
record ClauseFilter(List<Clause> clauses) {
    private static final Map<String, String> COMPARISONS = Map.ofEntries(
            Map.entry("Equal", "=="),
            Map.entry("NotEqual", "!="),
            Map.entry("Greater", ">"),
            Map.entry("GreaterThan", ">"),
            Map.entry("After", ">"),
            Map.entry("GreaterEqual", ">="),
            Map.entry("GreaterThanOrEqual", ">="),
            Map.entry("Less", "<"),
            Map.entry("LessThan", "<"),
            Map.entry("Before", "<"),
            Map.entry("LessEqual", "<="),
            Map.entry("LessThanOrEqual", "<="));

    /** Each clause as an expression. */
    List<String> conditions(Function<AgentEntityRequest.ColumnReference, String> sourceName) {
        return clauses.stream()
                .map(clause -> {
                    if (clause.column() == null || clause.operation() == null) {
                        throw Refusal.invalid(
                                "A clause of 'filter' lacks its 'column' or its 'operation'.",
                                "Give each clause both.");
                    }
                    return clause.operation().on(CelQuoting.column(sourceName.apply(clause.column())));
                })
                .toList();
    }

    record Clause(
            AgentEntityRequest.@Nullable ColumnReference column,
            @Nullable ClauseOperation operation) {}

    record ClauseOperation(String type, @Nullable Object filterValue) {
        String on(String column) {
            if (COMPARISONS.containsKey(type)) {
                return column + " " + COMPARISONS.get(type) + " " + literal();
            }
            return switch (type) {
                case "IsNull" -> column + " == null";
                case "IsNotNull" -> column + " != null";
                case "In" -> column + " in " + literals();
                case "NotIn" -> "!(" + column + " in " + literals() + ")";
                case "Regex" -> CelQuoting.matchesWhole(column, text(filterValue));
                case "Contains" -> "string(" + column + ").contains(" + literal() + ")";
                case "NotContains" -> "!string(" + column + ").contains(" + literal() + ")";
                case "StartsWith" -> "string(" + column + ").startsWith(" + literal() + ")";
                case "EndsWith" -> "string(" + column + ").endsWith(" + literal() + ")";
                default ->
                    throw Refusal.invalid(
                            "'filter' has the operation " + Refusal.quote(type) + ", which Millrace does not know.",
                            "Use one of those in docs/api.md, or write the condition as 'where' in customProperties.");
            };
        }

        private String literal() {
            return CelQuoting.literal(text(filterValue));
        }

        private String literals() {
            if (filterValue instanceof List<?> values) {
                return values.stream()
                        .map(value -> CelQuoting.literal(text(value)))
                        .collect(Collectors.joining(", ", "[", "]"));
            }
            throw unfitValue();
        }

        private String text(@Nullable Object value) {
            if (value == null || value instanceof List || value instanceof Map) {
                throw unfitValue();
            }
            return value.toString();
        }

        private RuntimeException unfitValue() {
            return Refusal.invalid(
                    "The operation " + type + " of 'filter' has no 'filterValue' that it can use.",
                    "Give an array of texts for In and NotIn, and one text for the others.");
        }
    }
}
