package io.millrace.benchmark;

import java.util.List;
import java.util.regex.Pattern;

/**
 * @param rows every job's size follows from it
 * @param cold whether each run gets a new JVM and no warm-up
 * @param scenarios by name; none means all that have a target
 * @param jvmFlags for Millrace's JVM
 */
record Options(int rows, int runs, boolean cold, List<String> scenarios, List<String> jvmFlags) {

    static Options fromSystemProperties() {
        Options options = new Options(
                Integer.parseInt(System.getProperty("benchmark.rows", "1000000")),
                Integer.parseInt(System.getProperty("benchmark.runs", "3")),
                Boolean.getBoolean("benchmark.cold"),
                list("benchmark.scenarios", ","),
                list("benchmark.jvmFlags", " "));
        if (options.rows < 100_000 || options.rows % 100_000 != 0 || options.runs < 1) {
            throw new IllegalArgumentException("The benchmark needs a multiple of 100000 rows, and at least one run.");
        }
        return options;
    }

    private static List<String> list(String property, String separator) {
        return Pattern.compile(separator)
                .splitAsStream(System.getProperty(property, ""))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }
}
