package io.millrace.transform.expression;

import java.time.Duration;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiPredicate;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Compiles the operators for equality, order and membership. With a NULL operand the result is NULL. */
final class Comparisons {
    private Comparisons() {}

    static Term isNull(Term term) {
        return Term.of(ValueType.BOOL, scope -> term.evaluate(scope) == null);
    }

    static Term equal(Term left, Term right) {
        if (left.type() == ValueType.NULL || right.type() == ValueType.NULL) {
            return isNull(left.type() == ValueType.NULL ? right : left);
        }
        return comparing(left, right, Comparisons::same);
    }

    static Term ordered(List<Term> operands, IntPredicate test) {
        for (Term operand : operands) {
            if (operand.type() == ValueType.LIST || operand.type() == ValueType.MAP) {
                throw new CompileFailure(
                        operand.type().withArticle() + " has no order", "Compare its size(), or an element.");
            }
        }
        return comparing(operands.get(0), operands.get(1), (left, right) -> test.test(order(left, right)));
    }

    private static Term comparing(Term first, Term second, BiPredicate<Object, Object> test) {
        boolean firstIsLiteral = first.isConstant() && first.type() == ValueType.STRING;
        Term left = firstIsLiteral ? comparable(first, second.type()) : first;
        Term right = firstIsLiteral ? second : comparable(second, first.type());
        boolean mayBeLarge = left.type().isDynamic() || left.type() == ValueType.LIST || left.type() == ValueType.MAP;
        return Term.of(ValueType.BOOL, scope -> {
            Object one = left.evaluate(scope);
            Object other = one == null ? null : right.evaluate(scope);
            if (one == null || other == null) {
                return null;
            }
            if (mayBeLarge) {
                scope.spendOn(one);
            }
            return test.test(one, other);
        });
    }

    /** As in SQL, a quoted literal takes the type of what it is compared with. */
    static Term comparable(Term term, ValueType with) {
        if (term.type().common(with).isPresent()) {
            return term;
        }
        if (term.isConstant() && term.type() == ValueType.STRING) {
            ValueType type = with.isNumber() ? ValueType.DECIMAL : with.isMoment() ? ValueType.TIMESTAMP : with;
            return term.map(type, text -> TextForms.parse(type, (String) text));
        }
        throw new CompileFailure(
                with.withArticle() + " cannot be compared with " + term.type().withArticle(),
                "Convert one side, for instance with string(), int() or decimal().");
    }

    static Term in(Term value, Term container) {
        Term elements = container.isConstant() && container.type() == ValueType.LIST
                ? container.map(ValueType.LIST, list -> comparable((List<?>) list, value.type()))
                : ContainerTerms.container(container);
        return Term.of(ValueType.BOOL, scope -> {
            Object wanted = value.evaluate(scope);
            Object among = elements.evaluate(scope);
            if (wanted == null || among == null) {
                return null;
            }
            Collection<?> candidates = ContainerTerms.elements(among);
            scope.spend(candidates.size());
            Boolean found = false;
            for (Object candidate : candidates) {
                if (candidate == null) {
                    found = null;
                } else if (same(wanted, candidate)) {
                    return true;
                }
            }
            return found;
        });
    }

    private static List<@Nullable Object> comparable(List<?> literals, ValueType with) {
        List<@Nullable Object> converted = new ArrayList<>();
        for (Object literal : literals) {
            ValueType type = literal == null ? ValueType.NULL : ValueType.ofValue(literal);
            converted.add(comparable(Term.constant(type, literal), with).evaluate(new Scope()));
        }
        return converted;
    }

    /** Compares two values for equality. Inside a list or a map, NULL equals NULL. */
    static boolean same(@Nullable Object left, @Nullable Object right) {
        if (left == null || right == null) {
            return left == null && right == null;
        }
        if (left instanceof String && right instanceof String) {
            return left.equals(right);
        }
        if ((left instanceof Number && right instanceof Number) || areMoments(left, right)) {
            return order(left, right) == 0;
        }
        if (left instanceof List<?> one && right instanceof List<?> other) {
            return one.size() == other.size()
                    && IntStream.range(0, one.size()).allMatch(i -> same(one.get(i), other.get(i)));
        }
        if (left instanceof Map<?, ?> one && right instanceof Map<?, ?> other) {
            return one.keySet().equals(other.keySet())
                    && one.keySet().stream().allMatch(key -> same(one.get(key), other.get(key)));
        }
        return Objects.deepEquals(left, right);
    }

    static int order(Object left, Object right) {
        if (left instanceof Number one && right instanceof Number other) {
            return Numbers.compare(one, other);
        }
        if (left instanceof String one && right instanceof String other) {
            return byCodePoint(one, other);
        }
        if (areMoments(left, right)) {
            return Temporals.instant(left).compareTo(Temporals.instant(right));
        }
        if (left instanceof Boolean one && right instanceof Boolean other) {
            return one.compareTo(other);
        }
        if (left instanceof LocalTime one && right instanceof LocalTime other) {
            return one.compareTo(other);
        }
        if (left instanceof Duration one && right instanceof Duration other) {
            return one.compareTo(other);
        }
        if (left instanceof byte[] one && right instanceof byte[] other) {
            return Arrays.compareUnsigned(one, other);
        }
        throw new EvaluationFailure(ValueType.ofValue(left).withArticle() + " cannot be compared with "
                + ValueType.ofValue(right).withArticle());
    }

    /** A text counts as a moment beside a real one, because JSON and arrays hold their dates as text. */
    private static boolean areMoments(Object left, Object right) {
        return Temporals.isMoment(left)
                ? Temporals.isMoment(right) || right instanceof String
                : Temporals.isMoment(right) && left instanceof String;
    }

    private static int byCodePoint(String left, String right) {
        for (int i = 0; i < Math.min(left.length(), right.length()); i++) {
            if (left.charAt(i) != right.charAt(i)) {
                return Integer.compare(left.codePointAt(i), right.codePointAt(i));
            }
        }
        return Integer.compare(left.length(), right.length());
    }
}
