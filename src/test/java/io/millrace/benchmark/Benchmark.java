package io.millrace.benchmark;

import java.util.List;

/** Runs each scenario in each of its ways, in turns, so that a slow minute of the machine hits all ways alike. */
public final class Benchmark {
    private Benchmark() {}

    public static void main(String[] arguments) throws Exception {
        Options options = Options.fromSystemProperties();
        List<Scenario> scenarios = Scenario.named(options.scenarios());
        Report report = new Report(options);
        for (Scenario scenario : scenarios) {
            for (int run = 1; run <= options.runs(); run++) {
                for (Scenario.Way way : scenario.ways()) {
                    try (Bench bench = new Bench(scenario.origin(), options)) {
                        scenario.prepare().accept(bench);
                        Measurement measurement = way.run().measure(bench);
                        System.out.printf(
                                "%s, %s, run %d: %.2f s, data checked%n",
                                scenario.name(), way.name(), run, measurement.firstToLast());
                        report.add(scenario, way, measurement);
                    }
                }
            }
        }
        System.out.println(report.table());
    }
}
