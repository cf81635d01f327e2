package io.millrace.benchmark;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.DoubleBinaryOperator;

/**
 * A figure of one job, or of two compared, and the range that it should lie in.
 *
 * @param format shows the value
 */
record Goal(String format, Figure figure, List<Job> jobs, DoubleBinaryOperator compare, double least, double most) {

    static Goal of(String format, Figure figure, Job job) {
        return comparing(format, figure, List.of(job), (value, same) -> value);
    }

    static Goal ratio(String format, Figure figure, Job dividend, Job divisor) {
        return comparing(format, figure, List.of(dividend, divisor), (one, other) -> one / other);
    }

    static Goal difference(String format, Figure figure, Job more, Job fewer) {
        return comparing(format, figure, List.of(more, fewer), (one, other) -> one - other);
    }

    private static Goal comparing(String format, Figure figure, List<Job> jobs, DoubleBinaryOperator compare) {
        return new Goal(format, figure, jobs, compare, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY);
    }

    Goal atLeast(double bound) {
        return new Goal(format, figure, jobs, compare, bound, most);
    }

    Goal atMost(double bound) {
        return new Goal(format, figure, jobs, compare, least, bound);
    }

    /** The cells of a Markdown table's row: the figures, the result, the target, and whether that is met. */
    String cells(Map<Job, Measurement> medians) {
        List<Double> values =
                jobs.stream().map(job -> medians.get(job).get(figure)).toList();
        double result = compare.applyAsDouble(values.get(0), values.get(values.size() - 1));
        String target = Double.isFinite(least) ? "at least " + least : Double.isFinite(most) ? "at most " + most : "";
        return String.join(
                " | ",
                String.join(" / ", values.stream().map(figure::show).toList()),
                String.format(Locale.ROOT, format, result),
                target,
                target.isEmpty() ? "" : least <= result && result <= most ? "met" : "MISSED");
    }
}
