package io.millrace.transform.expression;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Compiles CEL's loop macros, such as {@code all} and {@code map}, with NULL as the third truth value.
 *
 * @param slot the variable in which {@code body} finds each element
 */
record Macros(Term container, int slot, Term body) {
    private static final int WORK_PER_ITERATION = 10;

    Term named(String name) {
        ContainerTerms.container(container);
        if (name.equals("map")) {
            return over(ValueType.LIST, this::map);
        }
        Logic.condition(body);
        return switch (name) {
            case "all" -> over(ValueType.BOOL, (elements, scope) -> decidedBy(false, elements, scope));
            case "exists" -> over(ValueType.BOOL, (elements, scope) -> decidedBy(true, elements, scope));
            case "exists_one" ->
                over(
                        ValueType.BOOL,
                        (elements, scope) -> filter(elements, scope).size() == 1);
            default -> over(ValueType.LIST, this::filter);
        };
    }

    private Term over(ValueType type, BiFunction<Collection<?>, Scope, @Nullable Object> loop) {
        return Term.of(type, scope -> {
            Object whole = container.evaluate(scope);
            return whole == null ? null : loop.apply(ContainerTerms.elements(whole), scope);
        });
    }

    private @Nullable Boolean decidedBy(boolean decisive, Collection<?> elements, Scope scope) {
        Boolean outcome = !decisive;
        for (Object element : elements) {
            Boolean truth = Logic.truth(evaluateBody(element, scope));
            if (truth == null) {
                outcome = null;
            } else if (truth == decisive) {
                return decisive;
            }
        }
        return outcome;
    }

    private List<@Nullable Object> map(Collection<?> elements, Scope scope) {
        List<@Nullable Object> results = new ArrayList<>();
        for (Object element : elements) {
            results.add(evaluateBody(element, scope));
        }
        return results;
    }

    private List<@Nullable Object> filter(Collection<?> elements, Scope scope) {
        List<@Nullable Object> kept = new ArrayList<>();
        for (Object element : elements) {
            if (Boolean.TRUE.equals(Logic.truth(evaluateBody(element, scope)))) {
                kept.add(element);
            }
        }
        return kept;
    }

    private @Nullable Object evaluateBody(@Nullable Object element, Scope scope) {
        scope.spend(WORK_PER_ITERATION);
        scope.variables[slot] = element;
        return body.evaluate(scope);
    }
}
