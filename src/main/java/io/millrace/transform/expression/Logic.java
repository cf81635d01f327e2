package io.millrace.transform.expression;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Compiles the logical operators and conditionals. As in SQL, NULL is a third truth value, which means unknown. */
final class Logic {
    private Logic() {}

    static boolean isCondition(Term term) {
        return ValueType.BOOL.accepts(term.type()) || term.type().isDynamic();
    }

    static Term condition(Term term) {
        if (!isCondition(term)) {
            throw new CompileFailure(
                    "true or false is needed here, not " + term.type().withArticle(), "Compare it with something.");
        }
        return term;
    }

    static @Nullable Boolean truth(@Nullable Object value) {
        if (value == null || value instanceof Boolean) {
            return (Boolean) value;
        }
        throw new EvaluationFailure(
                "true or false is needed, not " + ValueType.ofValue(value).withArticle());
    }

    static Term not(Term term) {
        return condition(term).map(ValueType.BOOL, value -> Boolean.FALSE.equals(truth(value)));
    }

    static Term and(Term left, Term right) {
        return decidedBy(false, condition(left), condition(right));
    }

    static Term or(Term left, Term right) {
        return decidedBy(true, condition(left), condition(right));
    }

    /**
     * As in CEL, an operand that decides the result does so even if the other operand fails, so a guard may stand on
     * either side.
     */
    private static Term decidedBy(Boolean decisive, Term left, Term right) {
        return Term.of(ValueType.BOOL, scope -> {
            Boolean first;
            try {
                first = truth(left.evaluate(scope));
            } catch (EvaluationFailure failure) {
                if (decisive.equals(right.evaluate(scope))) {
                    return decisive;
                }
                throw failure;
            }
            if (decisive.equals(first)) {
                return decisive;
            }
            Boolean second = truth(right.evaluate(scope));
            return (first != null || decisive.equals(second)) ? second : null;
        });
    }

    /** An unknown condition takes the second branch, as in SQL's CASE. */
    static Term choose(Term test, Term then, Term otherwise) {
        Term condition = condition(test);
        List<Term> branches = unified(List.of(then, otherwise));
        Term first = branches.get(0);
        Term second = branches.get(1);
        return Term.of(
                first.type(),
                scope -> (Boolean.TRUE.equals(truth(condition.evaluate(scope))) ? first : second).evaluate(scope));
    }

    static Term coalesce(List<Term> arguments) {
        if (arguments.size() < 2) {
            throw new CompileFailure(
                    "coalesce() takes two or more values", "Write it as coalesce(row.nickname, row.name).");
        }
        List<Term> choices = unified(arguments);
        return Term.of(choices.get(0).type(), scope -> {
            for (Term choice : choices) {
                Object value = choice.evaluate(scope);
                if (value != null) {
                    return value;
                }
            }
            return null;
        });
    }

    static Term nullIf(List<Term> arguments) {
        if (arguments.size() != 2) {
            throw new CompileFailure("nullIf() takes two values", "Write it as nullIf(row.nickname, '').");
        }
        Term value = arguments.get(0);
        Term unwanted = Comparisons.comparable(arguments.get(1), value.type());
        return Term.of(value.type(), scope -> {
            Object given = value.evaluate(scope);
            Object other = unwanted.evaluate(scope);
            return given != null && other != null && Comparisons.same(given, other) ? null : given;
        });
    }

    private static List<Term> unified(List<Term> terms) {
        ValueType common = terms.stream()
                .map(Term::type)
                .reduce(
                        ValueType.NULL,
                        (left, right) -> left.common(right)
                                .orElseThrow(() -> new CompileFailure(
                                        "one choice is " + left.withArticle() + " and another " + right.withArticle(),
                                        "Give them one type, for instance with string().")));
        return terms.stream().map(term -> term.widenedTo(common)).toList();
    }
}
