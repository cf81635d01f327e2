package io.millrace.model.pipeline;

/** The sources and targets that exist. */
public enum AgentKind {
    POSTGRESQL("postgresql-cdc", true),
    MYSQL("mysql-cdc", true),
    MARIADB("mariadb-cdc", true),
    MONGODB("mongodb", true),
    REDIS("redis", false),
    REDIS_STREAMS("redis-streams", false);

    private final String tag;
    private final boolean source;

    AgentKind(String tag, boolean source) {
        this.tag = tag;
        this.source = source;
    }

    /** The name that users know it by. */
    public String tag() {
        return tag;
    }

    public boolean isSource() {
        return source;
    }
}
