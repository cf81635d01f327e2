package io.millrace.source.mysql.flavor;

import io.millrace.model.problem.Problem;
import io.millrace.source.mysql.connection.MysqlSession;
import java.util.Arrays;
import java.util.stream.Stream;

/** The server's answer to {@code VERSION()}, such as {@code 10.11.6-MariaDB}. */
record ServerVersion(String text) {
    static ServerVersion of(MysqlSession session) {
        return new ServerVersion(session.queryString("SELECT VERSION()"));
    }

    boolean isAtLeast(int... least) {
        int[] numbers = Stream.of(text.split("\\D+", -1))
                .limit(least.length)
                .mapToInt(Integer::parseInt)
                .toArray();
        return Arrays.compare(numbers, least) >= 0;
    }

    void require(String product, int major, int minor) {
        boolean mariadb = text.contains("MariaDB");
        if (mariadb != product.equals("MariaDB")) {
            throw new Problem(
                            Problem.Code.SOURCE_SETUP,
                            "The server is not " + product + ": its version is " + text + ".",
                            "Use the agent " + (mariadb ? "mariadb-cdc" : "mysql-cdc") + ".")
                    .exception();
        }
        if (!isAtLeast(major, minor)) {
            throw new Problem(
                            Problem.Code.NOT_SUPPORTED,
                            product + " " + text + " is too old.",
                            "Upgrade to " + major + "." + minor + " or later.")
                    .exception();
        }
    }
}
