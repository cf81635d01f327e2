package io.millrace.source.mysql.flavor;

import io.millrace.model.problem.Problem;
import java.util.Arrays;
import java.util.stream.Stream;

/** Judges what {@code VERSION()} says. */
public final class VersionCheck {
    private VersionCheck() {}

    public static boolean isAtLeast(String version, int... least) {
        int[] numbers = Stream.of(version.split("\\D+", -1))
                .limit(least.length)
                .mapToInt(Integer::parseInt)
                .toArray();
        return Arrays.compare(numbers, least) >= 0;
    }

    public static void require(String version, String product, int major, int minor) {
        boolean mariadb = version.contains("MariaDB");
        if (mariadb != product.equals("MariaDB")) {
            throw new Problem(
                            Problem.Code.SOURCE_SETUP,
                            "The server is not " + product + ": its version is " + version + ".",
                            "Use the agent " + (mariadb ? "mariadb-cdc" : "mysql-cdc") + ".")
                    .exception();
        }
        if (!isAtLeast(version, major, minor)) {
            throw new Problem(
                            Problem.Code.NOT_SUPPORTED,
                            product + " " + version + " is too old.",
                            "Upgrade to " + major + "." + minor + " or later.")
                    .exception();
        }
    }
}
