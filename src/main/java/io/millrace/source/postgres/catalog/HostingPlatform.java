package io.millrace.source.postgres.catalog;

import io.millrace.model.problem.Fix;
import io.millrace.source.postgres.connection.PostgresQuoting;

/** The platform that hosts the server decides how a fix tells the user to change a setting. */
public enum HostingPlatform {
    SELF_MANAGED,
    RDS,
    CLOUD_SQL;

    public Fix howToSet(String setting, String value, boolean restart) {
        return switch (this) {
            case SELF_MANAGED ->
                Fix.run("Run:", "ALTER SYSTEM SET " + setting + " = " + PostgresQuoting.literal(value) + ";")
                        // Statements that are sent together form a transaction, in which ALTER SYSTEM cannot run.
                        .then(
                                restart
                                        ? Fix.of("Then restart PostgreSQL.")
                                        : Fix.run("Then, as a command of its own, run:", "SELECT pg_reload_conf();"));
            case RDS ->
                Fix.of("Set " + setting + " to " + value + " in the DB parameter group (on Aurora, the cluster's)"
                        + (restart ? ", then reboot the instance." : "."));
            case CLOUD_SQL ->
                Fix.of("Set the database flag " + setting + " to " + value
                        + (restart ? ", which restarts the instance." : "."));
        };
    }

    public Fix howToEnableDecoding() {
        return switch (this) {
            case SELF_MANAGED -> howToSet("wal_level", "logical", true);
            case RDS -> howToSet("rds.logical_replication", "1", true);
            case CLOUD_SQL -> howToSet("cloudsql.logical_decoding", "on", true);
        };
    }

    public Fix howToAllowReplication(String user) {
        String role = PostgresQuoting.identifier(user);
        return switch (this) {
            case SELF_MANAGED -> Fix.run("Run as a superuser:", "ALTER ROLE " + role + " REPLICATION;");
            case RDS -> Fix.run("Run as the master user:", "GRANT rds_replication TO " + role + ";");
            case CLOUD_SQL -> Fix.run("Run as a member of cloudsqlsuperuser:", "ALTER ROLE " + role + " REPLICATION;");
        };
    }
}
