package io.millrace.transform.expression;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A part of an expression that is type-checked and ready to run. */
record Term(ValueType type, Evaluator evaluator, boolean isConstant) {
    static Term constant(ValueType type, @Nullable Object value) {
        return new Term(type, scope -> value, true);
    }

    static Term of(ValueType type, Evaluator evaluator) {
        return new Term(type, evaluator, false);
    }

    @Nullable
    Object evaluate(Scope scope) {
        return evaluator.evaluate(scope);
    }

    /**
     * Evaluates the term now, so that a mistake in a literal shows when the entity is saved, and no row pays for the
     * evaluation.
     */
    Term folded() {
        return constant(type, evaluate(new Scope()));
    }

    /** Applies a function to the term's value. NULL stays NULL. */
    Term map(ValueType result, Function<Object, ?> function) {
        Term mapped = of(result, scope -> {
            Object value = evaluator.evaluate(scope);
            return value == null ? null : function.apply(value);
        });
        return isConstant ? mapped.folded() : mapped;
    }

    Term widenedTo(ValueType wider) {
        return type == wider ? this : map(wider, wider::widen);
    }

    interface Evaluator {
        @Nullable
        Object evaluate(Scope scope);
    }
}
