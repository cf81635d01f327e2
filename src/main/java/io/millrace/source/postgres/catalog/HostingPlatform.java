package io.millrace.source.postgres.catalog;

import io.millrace.source.postgres.connection.PostgresQuoting;

/** Who runs the server, which decides how its settings are changed. */
public enum HostingPlatform {
    SELF_MANAGED,
    RDS,
    CLOUD_SQL;

    /** A sentence that says how to give a setting that value. */
    public String howToSet(String setting, String value, boolean restart) {
        return switch (this) {
            case SELF_MANAGED ->
                "Run: ALTER SYSTEM SET " + setting + " = " + PostgresQuoting.literal(value) + ";"
                        + (restart ? " Then restart PostgreSQL." : " SELECT pg_reload_conf();");
            case RDS ->
                "Set " + setting + " to " + value + " in the DB parameter group (on Aurora, the cluster's)"
                        + (restart ? ", then reboot the instance." : ".");
            case CLOUD_SQL ->
                "Set the database flag " + setting + " to " + value
                        + (restart ? ", which restarts the instance." : ".");
        };
    }

    public String howToEnableDecoding() {
        return switch (this) {
            case SELF_MANAGED -> howToSet("wal_level", "logical", true);
            case RDS -> howToSet("rds.logical_replication", "1", true);
            case CLOUD_SQL -> howToSet("cloudsql.logical_decoding", "on", true);
        };
    }

    public String howToAllowReplication(String user) {
        String role = PostgresQuoting.identifier(user);
        return switch (this) {
            case SELF_MANAGED -> "Run as a superuser: ALTER ROLE " + role + " REPLICATION;";
            case RDS -> "Run as the master user: GRANT rds_replication TO " + role + ";";
            case CLOUD_SQL -> "Run as a member of cloudsqlsuperuser: ALTER ROLE " + role + " REPLICATION;";
        };
    }
}
