package io.millrace.transform.expression;

import static io.millrace.transform.expression.Parameter.BOOL;
import static io.millrace.transform.expression.Parameter.DECIMAL;
import static io.millrace.transform.expression.Parameter.DOUBLE;
import static io.millrace.transform.expression.Parameter.INT;
import static io.millrace.transform.expression.Parameter.STRING;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.function.LongBinaryOperator;

/**
 * The built-in arithmetic, rounding and conversions. A result has the widest type of its operands, in the order int,
 * decimal, double.
 */
final class NumberFunctions {
    private static final int MAX_PLACES = 1000;

    private NumberFunctions() {}

    static void addTo(FunctionLibrary library) {
        arithmetic(library, "_+_", Math::addExact, BigDecimal::add, Double::sum);
        arithmetic(library, "_-_", Math::subtractExact, BigDecimal::subtract, (a, b) -> a - b);
        arithmetic(library, "_*_", Math::multiplyExact, BigDecimal::multiply, (a, b) -> a * b);
        arithmetic(
                library,
                "_/_",
                (a, b) -> b == -1 ? Math.negateExact(a) : a / divisor(b),
                (a, b) -> a.divide(divisor(b), MathContext.DECIMAL128),
                (a, b) -> a / divisor(b));
        arithmetic(
                library, "_%_", (a, b) -> a % divisor(b), (a, b) -> a.remainder(divisor(b)), (a, b) -> a % divisor(b));
        arithmetic(library, "least", Math::min, BigDecimal::min, Math::min);
        arithmetic(library, "greatest", Math::max, BigDecimal::max, Math::max);

        library.add("-_", ValueType.INT, INT, a -> Math.negateExact(a));
        library.add(
                "-_",
                ValueType.DECIMAL,
                DECIMAL,
                a -> Numbers.isFinite(a) ? Numbers.exact(a).negate() : (Object) (-a.doubleValue()));
        library.add("-_", ValueType.DOUBLE, DOUBLE, a -> -a.doubleValue());
        library.add("abs", ValueType.INT, INT, a -> Math.absExact(a));
        library.add(
                "abs",
                ValueType.DECIMAL,
                DECIMAL,
                a -> Numbers.isFinite(a) ? Numbers.exact(a).abs() : (Object) Math.abs(a.doubleValue()));
        library.add("abs", ValueType.DOUBLE, DOUBLE, a -> Math.abs(a.doubleValue()));
        library.add("round", ValueType.DECIMAL, DOUBLE, a -> round(a, 0, RoundingMode.HALF_UP));
        library.add("round", ValueType.DECIMAL, DOUBLE, INT, (a, places) -> round(a, places, RoundingMode.HALF_UP));
        library.add("floor", ValueType.DECIMAL, DOUBLE, a -> round(a, 0, RoundingMode.FLOOR));
        library.add("ceil", ValueType.DECIMAL, DOUBLE, a -> round(a, 0, RoundingMode.CEILING));

        library.add(
                "int",
                ValueType.INT,
                DOUBLE,
                a -> Numbers.exact(a).toBigInteger().longValueExact());
        library.add("int", ValueType.INT, BOOL, a -> a ? 1L : 0L);
        library.add("decimal", ValueType.DECIMAL, DOUBLE, a -> Numbers.isFinite(a) ? Numbers.exact(a) : a);
        library.add("double", ValueType.DOUBLE, DOUBLE, Number::doubleValue);
        library.add("bool", ValueType.BOOL, BOOL, a -> a);
        for (ValueType type : new ValueType[] {ValueType.INT, ValueType.DECIMAL, ValueType.DOUBLE, ValueType.BOOL}) {
            library.add(type.toString(), type, STRING, text -> TextForms.parse(type, text.strip()));
        }
    }

    private static void arithmetic(
            FunctionLibrary library,
            String name,
            LongBinaryOperator whole,
            BinaryOperator<BigDecimal> exact,
            DoubleBinaryOperator approximate) {
        library.add(name, ValueType.INT, INT, INT, whole::applyAsLong);
        library.add(
                name,
                ValueType.DECIMAL,
                DECIMAL,
                DECIMAL,
                (a, b) -> Numbers.isFinite(a) && Numbers.isFinite(b)
                        ? exact.apply(Numbers.exact(a), Numbers.exact(b))
                        : (Object) approximate.applyAsDouble(a.doubleValue(), b.doubleValue()));
        library.add(
                name,
                ValueType.DOUBLE,
                DOUBLE,
                DOUBLE,
                (a, b) -> approximate.applyAsDouble(a.doubleValue(), b.doubleValue()));
    }

    private static <N extends Number> N divisor(N number) {
        if (Numbers.compare(number, 0L) == 0) {
            throw new EvaluationFailure("division by zero");
        }
        return number;
    }

    private static Number round(Number number, long places, RoundingMode mode) {
        if (places < -MAX_PLACES || places > MAX_PLACES) {
            throw new EvaluationFailure("round() takes up to " + MAX_PLACES + " places");
        }
        return Numbers.isFinite(number) ? Numbers.exact(number).setScale((int) places, mode) : number;
    }
}
