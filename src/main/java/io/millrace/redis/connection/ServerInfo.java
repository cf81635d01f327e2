package io.millrace.redis.connection;

import java.util.regex.Pattern;

/** The reply to {@code INFO}, which is empty if the account may not run that. */
public record ServerInfo(String lines) {
    public static final RedisCommand COMMAND = RedisCommand.of("INFO", "server", "memory", "stats", "replication");

    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,18}");

    public static ServerInfo of(Reply reply) {
        return new ServerInfo("\n" + reply.text());
    }

    public static ServerInfo ask(RedisLink link) {
        return of(link.call(new Request().add(COMMAND)).get(0));
    }

    public boolean isKnown() {
        return lines.contains(":");
    }

    /** Returns {@code standalone}, {@code cluster} or {@code sentinel}. Valkey has its own name for the field. */
    String mode() {
        String valkeys = text("server_mode");
        return valkeys.isEmpty() ? text("redis_mode") : valkeys;
    }

    public boolean isReplica() {
        return text("role").equals("slave");
    }

    /** Returns the id of the server's process, which changes with each start. */
    public String runId() {
        return text("run_id");
    }

    public boolean wasPromoted() {
        return number("second_repl_offset") > 0;
    }

    public long replicas() {
        return number("connected_slaves");
    }

    public String evictionPolicy() {
        return text("maxmemory_policy");
    }

    public boolean mayEvictAnyKey() {
        return number("maxmemory") > 0 && evictionPolicy().startsWith("allkeys-");
    }

    public long evictedKeys() {
        return number("evicted_keys");
    }

    /** Searches for one field. That is cheaper than parsing some 200 fields, of which few are ever needed. */
    private String text(String field) {
        String label = "\n" + field + ":";
        int at = lines.indexOf(label);
        return at < 0
                ? ""
                : lines.substring(at + label.length()).lines().findFirst().orElse("");
    }

    private long number(String field) {
        String text = text(field);
        return NUMBER.matcher(text).matches() ? Long.parseLong(text) : 0;
    }
}
