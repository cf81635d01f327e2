package io.millrace.transform.expression;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Compiles list and map literals, and access to their elements. A missing element is NULL. */
final class ContainerTerms {
    /** Limits a parsed list or map, because an element takes many times the heap as an object that it took as text. */
    static final int MAX_ELEMENTS = 500_000;

    private ContainerTerms() {}

    static Term list(List<Term> elements) {
        return foldedIfConstant(elements, Term.of(ValueType.LIST, scope -> {
            List<@Nullable Object> list = new ArrayList<>(elements.size());
            elements.forEach(element -> list.add(element.evaluate(scope)));
            return list;
        }));
    }

    static Term map(List<Term> keysAndValues) {
        return foldedIfConstant(keysAndValues, Term.of(ValueType.MAP, scope -> {
            Map<String, @Nullable Object> map = new LinkedHashMap<>();
            for (int i = 0; i < keysAndValues.size(); i += 2) {
                Object key = keysAndValues.get(i).evaluate(scope);
                if (key == null) {
                    return null;
                }
                map.put(TextForms.write(key), keysAndValues.get(i + 1).evaluate(scope));
            }
            return map;
        }));
    }

    private static Term foldedIfConstant(List<Term> parts, Term whole) {
        return parts.stream().allMatch(Term::isConstant) ? whole.folded() : whole;
    }

    static Term container(Term term) {
        ValueType type = term.type();
        if (type != ValueType.LIST && type != ValueType.MAP && !type.isDynamic()) {
            throw new CompileFailure(
                    type.withArticle() + " has no fields or elements",
                    "Call a function with parentheses, and read JSON in a text column with parseJson().");
        }
        return term;
    }

    static Term member(Term owner, Term key) {
        Term container = container(owner);
        if (owner.type() == ValueType.LIST
                && key.type() != ValueType.INT
                && !key.type().isDynamic()) {
            throw new CompileFailure("a list's elements are numbered", "Write the first one as row.tags[0].");
        }
        return Term.of(ValueType.DYN, scope -> {
            Object whole = container.evaluate(scope);
            Object part = key.evaluate(scope);
            if (whole instanceof Map<?, ?> map && part != null) {
                return map.get(TextForms.write(part));
            }
            return whole instanceof List<?> list && part instanceof Long index && index >= 0 && index < list.size()
                    ? list.get(index.intValue())
                    : null;
        });
    }

    static Term has(Term owner, String field) {
        Term container = container(owner);
        return Term.of(
                ValueType.BOOL, scope -> container.evaluate(scope) instanceof Map<?, ?> map && map.containsKey(field));
    }

    /** Returns the elements of a list, or the keys of a map. */
    static Collection<?> elements(Object container) {
        if (container instanceof List<?> list) {
            return list;
        }
        if (container instanceof Map<?, ?> map) {
            return map.keySet();
        }
        throw new EvaluationFailure(ValueType.ofValue(container).withArticle() + " has no elements");
    }
}
