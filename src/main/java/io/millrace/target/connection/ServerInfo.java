package io.millrace.target.connection;

import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** What a server says of itself in {@code INFO}; nothing, if the account may not ask. */
public record ServerInfo(Map<String, String> fields) {
    public static final Command QUESTION = Command.of("INFO", "server", "memory", "stats", "replication");

    private static final Pattern NUMBER = Pattern.compile("[0-9]{1,18}");

    public static ServerInfo of(Reply reply) {
        Map<String, String> fields = new HashMap<>();
        reply.text().lines().forEach(line -> {
            int colon = line.indexOf(':');
            if (colon > 0) {
                fields.put(line.substring(0, colon), line.substring(colon + 1));
            }
        });
        return new ServerInfo(fields);
    }

    public static ServerInfo ask(Link link) {
        return of(link.call(new Request().add(QUESTION)).get(0));
    }

    public boolean isKnown() {
        return !fields.isEmpty();
    }

    /** {@code standalone}, {@code cluster} or {@code sentinel}. Valkey has its own name for the field. */
    String mode() {
        return fields.getOrDefault("server_mode", text("redis_mode"));
    }

    public boolean isReplica() {
        return text("role").equals("slave");
    }

    /** Changes with each start of the server. */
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

    private String text(String field) {
        return fields.getOrDefault(field, "");
    }

    private long number(String field) {
        return NUMBER.matcher(text(field)).matches() ? Long.parseLong(text(field)) : 0;
    }
}
