package io.millrace.redis.format;

import io.millrace.model.change.RowShape;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A text with placeholders for a row's values, such as {@code customer:{id}}.
 *
 * @param literals the texts before, between and after the names, and so one more than there are names
 */
public record Template(List<String> literals, List<String> names) {

    private static final Pattern TOKEN = Pattern.compile("\\{\\{|}}|\\{([^{}]+)}|[{}]");
    private static final Pattern VARIABLE = Pattern.compile("\\{\\{|\\{[^{}]+}|\\$\\{([^{}]+)}");

    /** Replaces each {@code ${name}} with the variable's value, in which braces stay literal text. */
    public static String substitute(String text, Map<String, String> variables) {
        return VARIABLE.matcher(text).replaceAll(found -> {
            String name = found.group(1);
            if (name == null) {
                return "$0";
            }
            String value = variables.get(name);
            if (value == null) {
                throw missingVariable("The template " + Refusal.quote(text), name, variables)
                        .exception();
            }
            return Matcher.quoteReplacement(value.replace("{", "{{").replace("}", "}}"));
        });
    }

    public static Problem missingVariable(String subject, String name, Map<String, String> variables) {
        return new Problem(
                Problem.Code.INVALID_INPUT,
                subject + " names the variable " + Refusal.quote(name) + ", which the pipeline does not have.",
                "Add it to the pipeline's variables."
                        + (variables.isEmpty() ? "" : " " + Refusal.suggest(name, variables.keySet())));
    }

    /** @param text a template whose variables have been substituted */
    public static Template parse(String text) {
        List<String> literals = new ArrayList<>();
        List<String> names = new ArrayList<>();
        StringBuilder literal = new StringBuilder();
        Matcher token = TOKEN.matcher(text);
        while (token.find()) {
            token.appendReplacement(literal, "");
            if (token.group(1) != null) {
                names.add(token.group(1));
                literals.add(literal.toString());
                literal.setLength(0);
            } else if (token.group().length() == 2) {
                literal.append(token.group().charAt(0));
            } else {
                throw Refusal.invalid(
                        "The template " + Refusal.quote(text) + " has a '" + token.group()
                                + "' that belongs to no column.",
                        "Write a column as {name}, and a brace itself as {{ or }}.");
            }
        }
        literals.add(token.appendTail(literal).toString());
        return new Template(List.copyOf(literals), List.copyOf(names));
    }

    public static Template constant(String text) {
        return new Template(List.of(text), List.of());
    }

    public static Template column(String name) {
        return new Template(List.of("", ""), List.of(name));
    }

    public boolean isConstant() {
        return names.isEmpty();
    }

    public boolean hasLiteral() {
        return literals.stream().anyMatch(literal -> !literal.isEmpty());
    }

    /** Whether the template is a single column and nothing else, in which case the value keeps its type. */
    public boolean isOneColumn() {
        return names.size() == 1 && !hasLiteral();
    }

    public String head() {
        return literals.get(0);
    }

    /** Returns the fields that the template names, in order. It throws if the table no longer has one of them. */
    public List<RowShape.Field> fields(RowShape shape) {
        return names.stream()
                .map(name -> find(name, shape)
                        .orElseThrow(() -> new Problem(
                                        Problem.Code.SOURCE_TABLE,
                                        "An output names the column " + Refusal.quote(name)
                                                + ", which the entity no longer has.",
                                        "If it was renamed, save the entity with the new name in its outputs.")
                                .exception()))
                .toList();
    }

    public static Optional<RowShape.Field> find(String name, RowShape shape) {
        return Stream.concat(shape.fields().stream(), shape.keys().stream())
                .filter(field -> field.name().equals(name))
                .findFirst();
    }
}
