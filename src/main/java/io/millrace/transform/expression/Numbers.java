package io.millrace.transform.expression;

import java.math.BigDecimal;
import tools.jackson.core.io.NumberOutput;

/** Treats {@code Long}, {@code BigDecimal} and {@code Double} as one kind of value. */
final class Numbers {
    /** This is more digits than PostgreSQL stores, and fewer than would take minutes to write out. */
    private static final int MAX_DIGITS = 150_000;

    private Numbers() {}

    static BigDecimal decimal(String text) {
        try {
            BigDecimal number = text.length() > MAX_DIGITS ? null : new BigDecimal(text);
            if (number == null || Math.abs((long) number.scale()) > MAX_DIGITS) {
                throw new EvaluationFailure("a number has too many digits");
            }
            return number;
        } catch (NumberFormatException invalid) {
            throw new EvaluationFailure("the text is no number");
        }
    }

    /** Parses a decimal. NaN and the infinities become doubles. */
    static Number parse(String text) {
        return switch (text) {
            case "NaN", "Infinity", "-Infinity" -> Double.valueOf(text);
            default -> decimal(text);
        };
    }

    static boolean isFinite(Number number) {
        return !(number instanceof Double real) || Double.isFinite(real);
    }

    /** A double counts as the shortest decimal that reads back as it, which is what the user sees of it. */
    static BigDecimal exact(Number number) {
        if (number instanceof BigDecimal decimal) {
            return decimal;
        }
        return number instanceof Double real
                ? new BigDecimal(NumberOutput.toString(real, true)).stripTrailingZeros()
                : BigDecimal.valueOf(number.longValue());
    }

    /** Compares two numbers. As in PostgreSQL, NaN equals itself and is greater than every other number. */
    static int compare(Number left, Number right) {
        if (left instanceof Long one && right instanceof Long other) {
            return one.compareTo(other);
        }
        if (!isFinite(left) || !isFinite(right)) {
            return Double.compare(isFinite(left) ? 0 : left.doubleValue(), isFinite(right) ? 0 : right.doubleValue());
        }
        if (left instanceof Double || right instanceof Double) {
            // Adding zero turns -0.0 into 0.0.
            int roughly = Double.compare(left.doubleValue() + 0.0, right.doubleValue() + 0.0);
            if (roughly != 0) {
                return roughly;
            }
        }
        return exact(left).compareTo(exact(right));
    }

    /** Formats a double as PostgreSQL does. */
    static String text(double number) {
        if (!Double.isFinite(number)) {
            return Double.toString(number);
        }
        BigDecimal digits = exact(number);
        int exponent = digits.precision() - digits.scale() - 1;
        if (exponent >= -4 && exponent < 15) {
            return digits.toPlainString();
        }
        return digits.scaleByPowerOfTen(-exponent).toPlainString()
                + (exponent < 0 ? "e-" : "e+")
                + (Math.abs(exponent) < 10 ? "0" : "")
                + Math.abs(exponent);
    }
}
