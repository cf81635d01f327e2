package io.millrace.benchmark;

import java.util.List;
import java.util.regex.Pattern;

/**
 * @param scenarios by name; none means all
 * @param jvmFlags for Millrace's JVM
 */
record Options(int rows, int runs, List<String> scenarios, List<String> jvmFlags) {

    static Options fromSystemProperties() {
        Options options = new Options(
                Integer.parseInt(System.getProperty("benchmark.rows")),
                Integer.parseInt(System.getProperty("benchmark.runs")),
                list("benchmark.scenarios", ","),
                list("benchmark.jvmFlags", " "));
        if (options.rows < 10_000 || options.runs < 1) {
            throw new IllegalArgumentException("The benchmark needs at least 10000 rows and one run.");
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
