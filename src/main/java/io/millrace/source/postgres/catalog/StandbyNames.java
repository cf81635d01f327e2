package io.millrace.source.postgres.catalog;

import io.millrace.model.problem.Problem;
import io.millrace.source.postgres.connection.PostgresConnections;
import java.util.Optional;
import java.util.regex.Pattern;

/** A reader that {@code synchronous_standby_names} matches becomes a synchronous standby, and commits wait for it. */
public final class StandbyNames {
    private static final Pattern NAME = Pattern.compile("\"((?:[^\"]|\"\")*)\"|[^\\s,()\"]+");

    private StandbyNames() {}

    public static Optional<Problem> problem(String setting) {
        boolean matches = NAME.matcher(setting)
                .results()
                .map(name -> name.group(1) == null ? name.group() : name.group(1))
                .anyMatch(name -> name.equals("*") || name.equalsIgnoreCase(PostgresConnections.APPLICATION_NAME));
        return !matches
                ? Optional.empty()
                : Optional.of(new Problem(
                        Problem.Code.SOURCE_SETUP,
                        "synchronous_standby_names is '" + setting + "', which would make Millrace a synchronous"
                                + " standby, so that the application's commits wait for it.",
                        "List the real standbys by name in that setting, without * or "
                                + PostgresConnections.APPLICATION_NAME + ", and reload the configuration."));
    }
}
