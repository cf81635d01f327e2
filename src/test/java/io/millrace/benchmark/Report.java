package io.millrace.benchmark;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** The medians, as a Markdown table. */
final class Report {
    private static final String ROW = "| %-16s | %-16s | %13s | %15s | %13s | %15s | %10s | %9s | %10s |%n";

    private final Options options;
    private final Map<Scenario, Map<String, List<Measurement>>> runs = new LinkedHashMap<>();

    Report(Options options) {
        this.options = options;
    }

    void add(Scenario scenario, Scenario.Way way, Measurement measurement) {
        runs.computeIfAbsent(scenario, ignored -> new LinkedHashMap<>())
                .computeIfAbsent(way.name(), ignored -> new ArrayList<>())
                .add(measurement);
    }

    String table() {
        StringBuilder table = new StringBuilder(String.format(
                Locale.ROOT,
                "%n%,d rows; seconds, as the median of %d; %d cores; Java %s%n%n",
                options.rows(),
                options.runs(),
                Runtime.getRuntime().availableProcessors(),
                Runtime.version()));
        table.append(ROW.formatted(
                "Scenario",
                "Way",
                "First to last",
                "Millrace",
                "Start to last",
                "Millrace",
                "Writer CPU",
                "Redis CPU",
                "Commands/s"));
        table.append(ROW.formatted("", "", "", "", "", "", "", "", "").replace(' ', '-'));
        runs.forEach((scenario, ways) -> {
            Measurement millrace = median(ways.get(scenario.ways().get(0).name()));
            ways.forEach((way, measurements) -> {
                Measurement median = median(measurements);
                boolean compared = !way.equals(scenario.ways().get(0).name());
                table.append(ROW.formatted(
                        scenario.name(),
                        way,
                        number(median.firstToLast()),
                        compared ? ratio(millrace.firstToLast(), median.firstToLast()) : "",
                        number(median.startToLast()),
                        compared ? ratio(millrace.startToLast(), median.startToLast()) : "",
                        number(median.writerCpu()),
                        number(median.redisCpu()),
                        Math.round(median.commandsPerSecond())));
            });
        });
        return table.toString();
    }

    private static String ratio(double millrace, double other) {
        return millrace < other ? number(other / millrace) + "x as fast" : number(millrace / other) + "x as long";
    }

    private static String number(double value) {
        return Double.isNaN(value) ? "" : String.format(Locale.ROOT, "%.2f", value);
    }

    private static Measurement median(List<Measurement> runs) {
        return new Measurement(
                median(runs, Measurement::firstToLast),
                median(runs, Measurement::startToLast),
                median(runs, Measurement::writerCpu),
                median(runs, Measurement::redisCpu),
                median(runs, Measurement::commandsPerSecond));
    }

    private static double median(List<Measurement> runs, ToDoubleFunction<Measurement> figure) {
        double[] sorted = runs.stream().mapToDouble(figure).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
}
