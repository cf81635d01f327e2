package io.millrace.benchmark;

import static java.util.stream.Collectors.joining;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The figures of one run, or their medians. */
final class Measurement {
    private final Map<Figure, Double> figures = new EnumMap<>(Figure.class);

    static Measurement median(List<Measurement> runs) {
        Measurement median = new Measurement();
        for (Figure figure : runs.get(0).figures.keySet()) {
            double[] sorted =
                    runs.stream().mapToDouble(run -> run.get(figure)).sorted().toArray();
            median.with(figure, (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2);
        }
        return median;
    }

    Measurement with(Figure figure, double value) {
        figures.put(figure, value);
        return this;
    }

    double get(Figure figure) {
        return figures.get(figure);
    }

    @Override
    public String toString() {
        return figures.entrySet().stream()
                .map(each -> each.getKey().show(each.getValue()))
                .collect(joining(", "));
    }
}
