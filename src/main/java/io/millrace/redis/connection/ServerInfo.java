package io.millrace.redis.connection;

import java.util.regex.Pattern;

/** The reply to {@code INFO}, which is empty if the account may not run that. */
public record ServerInfo(String lines) {
    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,18}");

    public static ServerInfo ask(RedisLink link) {
        Reply reply = link.call("INFO", "server", "memory", "stats", "replication");
        return new ServerInfo("\n" + reply.text());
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

    public boolean mayEvictAnyKey() {
        return number("maxmemory") > 0 && text("maxmemory_policy").startsWith("allkeys-");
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
